#include "base/doc.h"

#include "base/text.h"

#include <string.h>

void doc_add(Doc *doc, Role role, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    LIST_ADD(doc->arena, doc->lines, (DocLine){role, indent, arena_vprintf(doc->arena, format, arguments)});
    va_end(arguments);
}

void doc_gap(Doc *doc)
{
    if (doc->lines.count > 0 && *doc->lines.items[doc->lines.count - 1].text)
        LIST_ADD(doc->arena, doc->lines, (DocLine){ROLE_TEXT, 0, ""});
}

void doc_append(Doc *doc, const Doc *other, int indent)
{
    FOR_EACH (const DocLine, line, other->lines)
        doc_add(doc, line->role, line->indent + indent, "%s", line->text);
}

/* The length of the first row: up to the last space that fits, or else the first word whole. */
static size_t row_length(const char *text, size_t room)
{
    size_t length = strnlen(text, room + 1);
    if (length <= room)
        return length;
    const char *space = memrchr(text, ' ', length);
    return space && space > text ? (size_t)(space - text) : 1 + strcspn(text + 1, " ");
}

static void render_line(const DocLine *line, const char *text, size_t width, Buf *out)
{
    bool wraps = width > (size_t)line->indent && line->role != ROLE_TABLE && line->role != ROLE_COMMAND;
    do {
        size_t length = wraps ? row_length(text, width - (size_t)line->indent) : strlen(text);
        buf_printf(out, "%*s%.*s\n", length ? line->indent : 0, "", (int)length, text);
        text += length + strspn(text + length, " ");
    } while (*text);
}

void doc_render(const Doc *doc, size_t width, Buf *out)
{
    Buf gated = {0};
    FOR_EACH (const DocLine, line, doc->lines) {
        buf_clear(&gated);
        text_escape(&gated, line->text);
        render_line(line, buf_text(&gated), width, out);
    }
    buf_free(&gated);
}
