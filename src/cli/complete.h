/* Tab completion, drawn from the tables of commands, options and actions. The scripts in
 * packaging/completion ask `kmedic --complete WORD...` and only pass the answer on to their shell. */
#pragma once

#include "cli/command.h"

#define COMPLETE_FLAG "--complete"

/* `words` follow the program's name, and the last is the one being typed. The answer's first line is
 * "files", "folders" or "words"; after "words", each line is a candidate, a tab and its meaning.
 * It never asks a cluster, and runs no command. */
void complete_print(const char *const *words, size_t count, Buf *out);
