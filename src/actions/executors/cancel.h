/* Cancelling a move, for cancel-moves and for a move that is ordered to cancel itself. */
#pragma once

#include "actions/runner/job.h"

/* Cancels a task's running move, unless that would lose its only good copy. */
Judgement cancel_judge(Job *job, const RowTask *task, Outcome so_far);
/* Reads the logs that cancel_verdict weighs where a partition has no leader. */
void cancel_gather(Job *job);
/* The step after a cancel, which sets the earlier order if Kafka allows that. */
Judgement cancel_judge_reordering(Job *job, const RowTask *task, ChangeKind kind, IdList earlier);
