/* Text with {{placeholders}}, filled in from the cluster. */
#pragma once

#include "runbook/expr.h"

typedef enum TemplateUse {
    USE_PROSE,    /* values as people read them */
    USE_COMMAND,  /* exact, and quoted for a shell */
    USE_ARGUMENT, /* exact */
} TemplateUse;

typedef struct Piece {
    const char *text; /* comes before the value */
    const Expr *expr; /* NULL in the last piece */
    const char *noun;
} Piece;

typedef struct Template {
    TemplateUse use;
    const char *source;
    LIST(Piece) pieces;
} Template;

/* Adds what is wrong to `faults`; a template with faults must not be filled. */
Template template_parse(Arena *arena, const char *text, TemplateUse use, unsigned subjects,
                        StringList *faults);
/* The text goes in `arena`. An unknown value reads "?", or in a command as its fact's name in capitals; that
 * name is added to `missing`, once, in the facts' arena. */
const char *template_fill(const Template *template, const Facts *facts, Arena *arena, StringList *missing);
/* The text with an example of each value's type, for checking an action's arguments. */
const char *template_example(const Template *template, Arena *arena);
