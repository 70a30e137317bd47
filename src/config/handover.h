/* Gives the connection's settings to a kmedic that this one starts. They go through a pipe, with their
 * references already followed: no secret is among the child's arguments, no command asks for a passphrase a
 * second time, and a file that has changed meanwhile cannot point the child elsewhere. */
#pragma once

#include "config/settings.h"

/* Names the descriptor to read, in the child's environment. */
#define HANDOVER_VARIABLE "KMEDIC_SETTINGS_FD"

/* Blocks until the child has read it. On failure errno says why. */
bool handover_write(const Settings *settings, int fd);
/* Whether this process was started with settings to read. */
bool handover_is_offered(void);
/* Fills `entries`, closes the descriptor and unsets the variable. Fails with STATUS_BAD_INPUT. */
bool handover_read(Settings *settings, Error *error);
