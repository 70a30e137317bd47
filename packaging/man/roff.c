#include "roff.h"

#include "ui/keys.h"

#include <stdio.h>

enum {
    LINE_WIDTH = 60, /* the source is folded at the first space after this column */
};

static void put_escaped(const char *text, bool folds)
{
    size_t column = 0;
    for (; *text; text++) {
        if (column++ == 0 && *text == '.')
            fputs("\\&", stdout);
        if (*text == ' ' && folds && column > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        } else if (*text == '\\') {
            fputs("\\e", stdout);
        } else if (*text == '-') {
            fputs("\\-", stdout);
        } else if (*text == '\'') {
            fputs("\\(aq", stdout);
        } else {
            putchar(*text);
        }
    }
}

void roff_text(const char *text)
{
    put_escaped(text, true);
    putchar('\n');
}

void roff_entry(const char *term, const char *meaning)
{
    fputs(".TP\n\\fB", stdout);
    put_escaped(term, false);
    fputs("\\fR\n", stdout);
    if (*meaning)
        roff_text(meaning);
}

void roff_keys(void)
{
    for (const Binding *key = key_table; key < key_table + COMMAND_COUNT; key++) {
        if (key->section)
            printf(".SS %s\n", key->section);
        roff_entry(key->label, key->help);
    }
}
