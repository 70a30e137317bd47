/* Explanations as lines with roles. The layers that know Kafka write them; the command line prints them
 * and the console wraps and colours them, so both faces say the same thing. */
#pragma once

#include "base/buf.h"

typedef enum Role {
    ROLE_TEXT, /* a paragraph; like the next five, it is wrapped to fit */
    ROLE_HEADING,
    ROLE_DIM,
    ROLE_GOOD,
    ROLE_WARNING,
    ROLE_CRITICAL,
    ROLE_TABLE,   /* already aligned in columns */
    ROLE_COMMAND, /* for copying: never reflowed or cut short */
} Role;

typedef struct DocLine {
    Role role;
    int indent;       /* in columns */
    const char *text; /* not yet gated */
} DocLine;

/* Start one with `Doc doc = {.arena = ...}`; the lines live in that arena. */
typedef struct Doc {
    Arena *arena;
    LIST(DocLine) lines;
} Doc;

void doc_add(Doc *doc, Role role, int indent, const char *format, ...) PRINTF_LIKE(4, 5);
/* An empty line, unless the document is empty or already ends in one. */
void doc_gap(Doc *doc);
/* Copies another document's lines, indented further by `indent`. */
void doc_append(Doc *doc, const Doc *other, int indent);
/* Plain gated text, with paragraphs wrapped at `width` bytes; 0 does not wrap. */
void doc_render(const Doc *doc, size_t width, Buf *out);
