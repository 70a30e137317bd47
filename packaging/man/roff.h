/* Writes man(7) to standard output. */
#pragma once

/* One line of text, which is never taken for a request. */
void roff_text(const char *text);
/* One entry of a list: a term in bold, and its meaning. */
void roff_entry(const char *term, const char *meaning);
/* The console's keys, as a list. */
void roff_keys(void);
