/* How evaluation reads the progress, for this layer alone. */
#pragma once

#include "runbook/progress.h"

typedef enum MarkKind {
    MARK_SKIP,
    MARK_TICK,
    MARK_ANSWER,
    MARK_REOPEN,
    MARK_DISKS, /* an answer about some brokers, which belongs to no step */
    MARK_CALM,  /* not a person's: the runbook's findings had gone */
} MarkKind;

typedef struct Mark {
    MarkKind kind;
    const char *runbook, *step;
    const char *user, *reason, *answer;
    int64_t at;
    bool troubled; /* these two as in the view that it was made in */
    IdList lost;
    IdList brokers; /* of a MARK_DISKS */
} Mark;

/* The skip, tick or answer that stands for a step, or NULL. It lasts until the progress next changes.
 * The view needs only its runbook, `troubled` and `lost`. */
const Mark *progress_mark(const Marks *progress, const RunbookView *view, const Snapshot *snapshot,
                          const char *step);
