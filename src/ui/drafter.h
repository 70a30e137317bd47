/* Drafts one plan, or the review of a recovery, on a thread of its own, since drafting waits for the network.
 * It changes nothing. */
#pragma once

#include "actions/actions.h"
#include "actions/recover/review.h"
#include "ui/data.h"

typedef struct Drafter Drafter;

/* What to draft. It is copied. */
typedef struct DraftRequest {
    const char *action; /* NULL for the next part of a recovery */
    ActionArgumentList arguments;
    DiskAnswers answers; /* of a recovery */
} DraftRequest;

typedef struct DraftStatus {
    bool finished;
    char what[120]; /* what it is reading; empty before the first report */
    size_t done, total;
} DraftStatus;

/* What action_draft or recovery_review_draft gave. */
typedef struct Drafted {
    Plan *plan, *refused;
    RecoveryReview *review;
    Error error; /* if there is neither a plan nor a review */
} Drafted;

/* Checks the arguments, starts, and joins `drafters`, which owns it. Fails with STATUS_BAD_INPUT for the
 * arguments, and with STATUS_FAILED if there is no thread to be had. */
Drafter *drafter_start(Drafter **drafters, const ConsoleData *data, const DraftRequest *request,
                       Error *error);
DraftStatus drafter_status(Drafter *drafter);
/* Once it has finished. The caller owns what it gets. */
Drafted drafter_take(Drafter *drafter);
/* Gives it up without waiting. The caller does not use it again. */
void drafter_abandon(Drafter *drafter);
/* Frees the abandoned ones that have ended; with `wait`, waits for them to end. */
void drafters_reap(Drafter **drafters, bool wait);
