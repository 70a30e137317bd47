/* The runner's loop: it brings each of a plan's partitions to an end, or as near as it can. */
#pragma once

#include "actions/runner/job.h"

/* Returns when no task is active, or the job has halted. The run must be confirmed in the journal. */
void run_loop(Job *job);
