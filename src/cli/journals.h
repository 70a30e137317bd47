/* Which cluster's journal a command means, when no cluster has said who it is. */
#pragma once

#include "cli/command.h"

/* That of --cluster-id, or the state folder's only one. Fails with STATUS_FAILED if there is none, and with
 * STATUS_BAD_INPUT if a choice is needed or wrong. */
const char *journals_choose(Invocation *call, Error *error);
