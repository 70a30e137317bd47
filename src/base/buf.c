#include "base/buf.h"

#include "base/mem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buf_grow(Buf *buf, size_t more)
{
    if (more > SIZE_MAX / 4)
        die("out of memory");
    buf->capacity = MAX_OF(MAX_OF(buf->length + more + 1, 64), buf->capacity * 2);
    buf->data = xrealloc(buf->data, buf->capacity);
    buf->data[buf->length] = '\0';
}

void buf_append(Buf *buf, const void *bytes, size_t length)
{
    char *room = buf_reserve(buf, length);
    if (length)
        memcpy(room, bytes, length);
    buf_commit(buf, length);
}

void buf_puts(Buf *buf, const char *text)
{
    buf_append(buf, text, strlen(text));
}

void buf_vprintf(Buf *buf, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *room = buf_reserve(buf, 0);
    size_t space = buf->capacity - buf->length;
    int printed = vsnprintf(room, space, format, arguments);
    size_t length = (size_t)MAX_OF(printed, 0);
    if (length >= space)
        vsnprintf(buf_reserve(buf, length), length + 1, format, again);
    va_end(again);
    buf_commit(buf, length);
}

void buf_printf(Buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

const char *buf_text(const Buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_finish(Buf *buf, Arena *arena)
{
    char *text = arena_strndup(arena, buf_text(buf), buf->length);
    buf_free(buf);
    return text;
}

void buf_clear(Buf *buf)
{
    buf->length = 0;
    if (buf->data)
        buf->data[0] = '\0';
}

void buf_free(Buf *buf)
{
    free(buf->data);
    *buf = (Buf){0};
}

const char *strings_join(Arena *arena, const StringList *list, const char *separator)
{
    Buf text = {0};
    for (size_t i = 0; i < list->count; i++)
        buf_printf(&text, "%s%s", i ? separator : "", list->items[i]);
    return buf_finish(&text, arena);
}
