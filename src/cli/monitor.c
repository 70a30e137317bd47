#include "cli/monitor.h"

#include "base/text.h"

const char *monitor_word(CheckStatus status)
{
    static const char *const words[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    return words[status];
}

void monitor_line(Buf *out, CheckStatus status, const char *text)
{
    buf_printf(out, "KAFKA %s - ", monitor_word(status));
    size_t start = out->length;
    text_escape(out, text);
    /* Whatever follows a bar is read as figures. */
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == '|')
            out->data[i] = '/';
}
