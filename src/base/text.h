/* The gate for outside text: names, settings, notes and error messages that kmedic did not write.
 * Strings are stored as they came, and pass through here once, where they leave the process. */
#pragma once

#include "base/buf.h"

#define TEXT_INVALID UINT32_MAX

/* Decodes one UTF-8 character of a string and steps past it. A bad byte gives TEXT_INVALID and a step
 * of one. The caller stops at the NUL. */
uint32_t text_next(const char **at);
/* Whether a character can move the cursor, reorder its line or hide. */
bool text_is_unsafe(uint32_t character);

/* For a terminal or a plain file: unsafe characters and bad UTF-8 become visible, as \n, \x1b or \u202e. */
void text_escape(Buf *out, const char *text);
/* The same, and nothing in it is Markdown or HTML, in a paragraph or a table cell. */
void text_markdown(Buf *out, const char *text);
/* One word of a shell command, quoted if it needs to be. */
void text_shell_word(Buf *out, const char *text);
/* %XX for each byte but ASCII letters, digits and those in `kept`. */
void text_percent_encode(Buf *out, const char *text, const char *kept);

/* FNV-1a. The journal's locks depend on the values, so they must not change. */
uint32_t text_hash(const char *text, size_t length);
/* Case-blind for ASCII. */
bool text_contains(const char *text, const char *part);
bool text_starts_with(const char *text, const char *prefix);
/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
/* True for NULL, and for nothing but white space. */
bool text_is_blank(const char *text);
