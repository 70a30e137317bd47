#include "cli/monitor.h"

#include "base/text.h"

void monitor_line(Buf *out, ClusterVerdict verdict, const char *text)
{
    buf_printf(out, "KAFKA %s - ", cluster_verdict_name(verdict));
    size_t start = out->length;
    text_escape(out, text);
    /* Whatever follows a bar is read as figures. */
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == '|')
            out->data[i] = '/';
}
