/* From one listener's entries to its Security and its addresses. */
#pragma once

#include "config/settings.h"

/* Reads the listener's entries in `settings`, and fills its Security, the addresses that no option gave, the
 * warnings and the notes. `source` names the entries in messages. Fails with STATUS_BAD_INPUT on the first
 * mistake; what could be read is filled in even so. */
bool listener_read(Settings *settings, Listener listener, const char *source, Error *error);
