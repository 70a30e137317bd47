/* Guards the files that a command writes, so that a slip in a name destroys nothing. */
#pragma once

#include "cli/command.h"

typedef enum DestinationKind {
    DESTINATION_PLAN,       /* may replace an earlier plan */
    DESTINATION_ASSIGNMENT, /* may replace earlier reassignment JSON */
    DESTINATION_RECORDING,  /* replaces nothing: the past cannot be recorded again */
    DESTINATION_REPORT,     /* replaces nothing: people edit it */
} DestinationKind;

/* `path` is one of the call's own options, and may be NULL or "-". Fails with STATUS_BAD_INPUT if the call
 * reads that file or names it twice, or if it holds something that this kind may not replace. */
bool destination_check(const Invocation *call, const char *path, DestinationKind kind, Error *error);
