/* Help, drawn from the tables of commands, options and actions. */
#pragma once

#include "cli/command.h"

typedef struct HelpFlag {
    const char *term; /* "-o, --output FILE" */
    const char *help;
} HelpFlag;

typedef LIST(HelpFlag) HelpFlags;

/* A command's own options or, given NULL, the global ones. They live in the arena. */
HelpFlags help_flags(Arena *arena, const Command *command);
/* Explains one command or, given NULL, kmedic as a whole. */
void help_print(Invocation *call, const Command *command);
/* One entry of a list: a term, and its meaning in a column beside or below it. */
void help_entry(Doc *doc, const char *term, const char *meaning);
