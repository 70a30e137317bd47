/* Cancelling a reassignment, for cancel-moves and for `kmedic control cancel`. */
#pragma once

#include "actions/runner/job.h"

/* Cancels a task's reassignment, unless that would lose its only good replica. */
Judgement cancel_judge(Job *job, const RowTask *task, Outcome so_far);
/* Reads the logs that cancel_judge weighs where a partition has no leader. */
void cancel_gather(Job *job);
/* The step after a cancel, which sets the earlier order if Kafka allows that. */
Judgement cancel_judge_reordering(Job *job, const RowTask *task, ChangeKind kind, IdList earlier);
