/* The logs that --log names, for the commands that read them once. */
#pragma once

#include "cli/command.h"
#include "logs/digest.h"

/* Gives a digest for the caller to release, or NULL without --log. Fails with STATUS_BAD_INPUT if a file
 * cannot be read at all. */
bool logs_given_read(const Invocation *call, const LogDigest **logs, Error *error);
