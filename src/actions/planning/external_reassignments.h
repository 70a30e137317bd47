/* The running reassignments that no plan of this journal began. kmedic shows them, and leaves them alone. */
#pragma once

#include "actions/runner/history.h"

/* In the snapshot's order. `history` may be NULL. */
PartitionList external_reassignments(Arena *arena, const Snapshot *snapshot, const History *history);

typedef struct CopyProgress {
    int64_t done, total; /* bytes, over all the new replicas; both UNKNOWN unless every size was read */
} CopyProgress;

CopyProgress reassignment_progress(const Partition *partition);
