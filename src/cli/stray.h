/* Words of the command line that fit nowhere. One may be a password that a space parted from its key, so
 * messages give its position and not its text. `word` is always one of the invocation's own. */
#pragma once

#include "cli/command.h"

/* Counts from 1, after the program's name. */
size_t stray_position(const Invocation *call, const char *word);
/* Whether the word before it is a -X that sets a secret. */
bool stray_follows_secret(const Invocation *call, const char *word);
/* Whether any text is a KEY=VALUE that sets a secret, and no file's name. */
bool stray_is_secret_setting(const char *word);
/* For a word that is to name a file: fails with STATUS_BAD_INPUT if it may be a secret and is no file. */
bool stray_check_file(const Invocation *call, const char *word, Error *error);
/* Where the KEY=VALUE of a -X starts in this word, or NULL. `previous` may be NULL. */
const char *stray_assignment(const char *word, const char *previous);
