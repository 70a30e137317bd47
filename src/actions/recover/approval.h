/* A confirmed review, in the process that carries it out. It writes what progress.h reads. */
#pragma once

#include "actions/recover/review.h"

/* Zeroed, it is not open. */
typedef struct Approval {
    const RecoveryReview *review; /* borrowed; NULL unless it is open */
    Confirmation confirmation;    /* its strings are borrowed too */
    Journal *journal;
    int64_t since; /* it lapses CONFIRMATION_LIFE after this */
    CopyAmount spent;
    int64_t plans_done;
    Outcome outcome; /* of its plans so far: never OUTCOME_DONE */
} Approval;

/* Journals the confirmation. Fails with STATUS_REFUSED if that is not enough for the review, has lapsed, or
 * the review was confirmed before; and with STATUS_FAILED if there is no journal. */
bool approval_open(Approval *approval, const Settings *settings, const RecoveryReview *review,
                   const Confirmation *confirmation, Error *error);
/* Whether it has not lapsed. Fails with STATUS_REFUSED. */
bool approval_holds(const Approval *approval, Error *error);
/* Whether it holds, and the plan is within its bounds. Fails with STATUS_REFUSED. */
bool approval_covers(const Approval *approval, const Plan *plan, Error *error);
/* runner_apply, for a plan that it covers. */
bool approval_apply(Approval *approval, const Settings *settings, const Plan *plan, RunListener listener,
                    Arena *arena, RunResult *result, Error *error);

/* These two do nothing unless it is open. A journal that fails here has already stopped every plan. */
void approval_note_wait(Approval *approval, const char *title);
/* `why` is NULL if it has no plan left to cover. */
void approval_close(Approval *approval, const char *why);

/* What several plans come to, as long as steps may be left. */
Outcome outcome_with(Outcome so_far, Outcome plan);
