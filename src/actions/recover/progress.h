/* The confirmed reviews of a cluster, and how far each has got, read from its journal. A RecoveryHistory
 * belongs to one thread, and owns all that it hands out. */
#pragma once

#include "actions/runner/history.h"

/* Only its holder carries out a recovery. */
#define RECOVERY_LOCK "recovery"
#define ANOTHER_RECOVERY                                                                                     \
    "another recovery is running, or waits on a terminal: let it end, or press Ctrl-C there"

typedef struct RecoveryRun {
    const char *id; /* of its review */
    const char *summary;
    bool loses_data;
    const char *user, *approved_by, *reason;
    int64_t confirmed_at;
    /* RUN_INTERRUPTED: its process was killed. Only a new confirmation sends more. */
    RunState state;
    Outcome outcome;  /* once it is not running. OUTCOME_DONE: all that it covered; other steps may be left */
    const char *text; /* one sentence: what it does now, or why it ended */
    StringList plans; /* the ids of those that it began, oldest first: see history_find */
    int64_t planned;  /* how many plans its review expected; it may take more, or fewer */
} RecoveryRun;

typedef struct RecoveryHistory RecoveryHistory;

RecoveryHistory *recovery_history_open(const char *state_dir, const char *cluster_id);
/* NULL is fine. */
void recovery_history_close(RecoveryHistory *history);
/* Catches up with the journal, cheaply if it has not grown. `changed` may be NULL. Fails as journal_read
 * does. */
bool recovery_history_refresh(RecoveryHistory *history, bool *changed, Error *error);

/* The last that runs, or else the last of all, or NULL. A RecoveryRun stays where it is until the history is
 * closed. */
const RecoveryRun *recovery_history_last(const RecoveryHistory *history);
/* If the last one was interrupted, and was confirmed at `since` or later: sentences that say so, in the
 * arena. Else NULL. */
const char *recovery_interruption(Arena *arena, const char *state_dir, const char *cluster_id, int64_t since);
/* NULL if the journal has no review of that id, as in the moment after a launch. */
const RecoveryRun *recovery_history_find(const RecoveryHistory *history, const char *review_id);
