/* Takes a confirmed plan as far as it will go, cleans up, and says truthfully how it ended. */
#pragma once

#include "actions/runner/job.h"

/* Takes the plan's lock. Halts the job, with STATUS_REFUSED if another runner has it. */
bool finish_lock(Job *job);
/* The job holds that lock, and its run is in the journal. Returns as runner_apply does. */
bool finish_run(Job *job, Arena *arena, RunResult *result, Error *error);
/* The same for a plan that has ended, and has throttles to revert on brokers that have since come back. */
bool finish_reverts(Job *job, Error *error);

/* Copies a run's result into an arena. */
RunResult finish_copy_result(Arena *arena, const RunResult *result);
/* The exit status of an outcome; `otherwise` for one that changed nothing. */
Status finish_status(Outcome outcome, Status otherwise);
/* Whether a plan has a throttle to revert; with a snapshot, one that is not on a broker which is down. */
bool throttles_need_revert(JournalState *journalled, const char *plan_id, const Snapshot *snapshot);
