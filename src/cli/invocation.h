/* Reads the command line into an Invocation. */
#pragma once

#include "cli/command.h"

/* Copies the words after the program's name, and blots the values of -X out of `argv`, where `ps` would show
 * them. */
StringList invocation_take_words(Arena *arena, int argc, char **argv);
/* `words` leaves out the program's name, and must outlive the invocation. Fails with STATUS_BAD_INPUT, on the
 * first mistake. Even then the command and the options are filled in as far as they could be read, so that
 * the failure can be told in the form that was asked for. Either way, end with invocation_free. */
bool invocation_parse(Invocation *call, const char *const *words, size_t count, Error *error);
void invocation_free(Invocation *call);
