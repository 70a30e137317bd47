/* The plans that were applied to a cluster, and how far each has got, read from its journal.
 * A History belongs to one thread, and owns all that it hands out. */
#pragma once

#include "actions/plan/plan.h"
#include "journal/journal.h"

typedef enum Outcome {
    OUTCOME_UNCHANGED,
    OUTCOME_DONE,
    OUTCOME_PARTIAL,
    OUTCOME_UNKNOWN,
} Outcome;

/* "unchanged", "done", "partial" or "unknown". */
const char *outcome_name(Outcome outcome);

typedef struct RowResult {
    const char *topic;
    int32_t partition;
    Outcome outcome;
    const char *detail; /* why it is not done, or what to know now that it is; may be NULL */
} RowResult;

typedef struct RunResult {
    const char *plan;
    Outcome outcome;
    const char *text; /* one sentence */
    LIST(RowResult) rows;
} RunResult;

typedef struct RunProgress {
    const char *text; /* all of the rest in one line; NULL before the first report */
    int64_t done, total;
    int64_t bytes_done, bytes_total, rate, time_to_go;
    int64_t throttle;
    bool paused;
    const char *stall; /* why nothing moves, with the fix; or NULL */
    const char *fix;   /* the name of the command that fixes the stall, if one does */
    int64_t fix_rate;  /* for that command */
    int64_t controls;  /* how many the runner has taken up */
} RunProgress;

typedef enum RunState {
    RUN_RUNNING,
    RUN_INTERRUPTED, /* no runner has it, and `resume` has work to do */
    RUN_FINISHED,
} RunState;

typedef struct Notice {
    int64_t at;
    Role role;
    const char *text;
} Notice;

typedef struct Run {
    const Plan *plan;
    size_t order; /* its index in the history */
    RunState state;
    const char *user, *approved_by, *reason;
    const char *review;                /* the id of the recovery's review that covered it, or NULL */
    int64_t confirmed_at, finished_at; /* UNKNOWN while it runs */
    RunProgress progress;
    LIST(Notice) messages;              /* what the runner said, oldest first, progress aside */
    RunResult result;                   /* so far: a row that was sent and not yet verified is unknown */
    LIST(const struct Run *) undone_by; /* the plans that were to reverse it */
    struct RunRecord *record;           /* for the runner alone */
} Run;

typedef struct History History;

History *history_open(const char *state_dir, const char *cluster_id);
void history_close(History *history);
/* Catches up with the journal, cheaply if it has not grown. `changed` may be NULL. Fails as journal_read
 * does. */
bool history_refresh(History *history, bool *changed, Error *error);

/* For its damage, which includes the plans that could not be read. */
const Journal *history_journal(const History *history);

/* Oldest first. A Run stays where it is until history_close. */
size_t history_count(const History *history);
const Run *history_at(const History *history, size_t index);
/* NULL if no plan of that id was applied. */
const Run *history_find(const History *history, const char *plan_id);
