/* Drafts one plan on a thread of its own, since drafting waits for the network. It changes nothing. */
#pragma once

#include "actions/actions.h"
#include "ui/data.h"

typedef struct Drafter Drafter;

typedef struct DraftStatus {
    bool finished;
    char what[120]; /* what it is reading; empty before the first report */
    size_t done, total;
} DraftStatus;

/* Checks the arguments, starts, and joins `drafters`, which owns it. Fails with STATUS_BAD_INPUT for the
 * arguments, and with STATUS_FAILED if there is no thread to be had. */
Drafter *drafter_start(Drafter **drafters, const ConsoleData *data, const char *action,
                       const ActionArgumentList *arguments, Error *error);
DraftStatus drafter_status(Drafter *drafter);
/* Once it has finished: hands over what action_draft gave. */
Plan *drafter_take(Drafter *drafter, Plan **refused, Error *error);
/* Gives it up without waiting. The caller does not use it again. */
void drafter_abandon(Drafter *drafter);
/* Frees the abandoned ones that have ended; with `wait`, waits for them to end. */
void drafters_reap(Drafter **drafters, bool wait);
