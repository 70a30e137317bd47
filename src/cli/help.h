/* Help, drawn from the tables of commands, options and actions. */
#pragma once

#include "cli/command.h"

/* Explains one command or, given NULL, kmedic as a whole. */
void help_print(Invocation *call, const Command *command);
/* One entry of a list: a term, and its meaning in a column beside or below it. */
void help_entry(Doc *doc, const char *term, const char *meaning);
