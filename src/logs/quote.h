/* A log's own words, made fit to show and to keep in a journal. */
#pragma once

#include "base/buf.h"

enum {
    LONGEST_QUOTE = 1000
};

/* Appends the first line of `text`, with secrets masked, and cut after LONGEST_QUOTE bytes. */
void quote_line(Buf *out, const char *text);
/* The same, as a string in the arena. */
const char *quote_in(Arena *arena, const char *text);
