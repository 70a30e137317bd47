/* A growable run of bytes on the heap. A zeroed Buf is empty; its owner calls buf_free. */
#pragma once

#include "base/arena.h"

typedef struct Buf {
    char *data; /* NULL until the first write, then always followed by a NUL */
    size_t length, capacity;
} Buf;

void buf_append(Buf *buf, const void *bytes, size_t length);
void buf_puts(Buf *buf, const char *text);
void buf_printf(Buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(Buf *buf, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

void buf_grow(Buf *buf, size_t more); /* behind buf_reserve */

/* Room for `more` bytes at the end, to be filled directly and then kept with buf_commit. */
static inline char *buf_reserve(Buf *buf, size_t more)
{
    if (!buf->data || more >= buf->capacity - buf->length)
        buf_grow(buf, more);
    return buf->data + buf->length;
}

static inline void buf_commit(Buf *buf, size_t written)
{
    buf->length += written;
    buf->data[buf->length] = '\0';
}

static inline void buf_putc(Buf *buf, char c)
{
    *buf_reserve(buf, 1) = c;
    buf_commit(buf, 1);
}

/* The contents as a string: "" when empty. Valid until the next write. */
const char *buf_text(const Buf *buf);
/* Moves the contents into an arena, and frees the buffer. */
char *buf_finish(Buf *buf, Arena *arena);
void buf_clear(Buf *buf);
void buf_free(Buf *buf);

/* "" for an empty list. */
const char *strings_join(Arena *arena, const StringList *list, const char *separator);
