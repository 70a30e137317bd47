/* Commands for copying, with the options that reach this same cluster and journal. */
#pragma once

#include "cli/command.h"

/* Adds "kmedic OPTIONS `rest`" as a line. A secret that -X gave is replaced by a reference to an environment
 * variable, and a second line says to set it. `rest` is already quoted for the shell. */
void recall_command(Invocation *call, const char *rest, Doc *doc);
/* If `text`, which may be NULL, advises `kmedic resume`, adds that command in full. */
void recall_resume(Invocation *call, const char *text, Doc *doc);
