/* Chooses the partitions whose copying may start, so that each broker has enough in flight to use its
 * throttle, and the partitions at the top of the plan do not share it with all the others. */
#pragma once

#include "actions/runner/job.h"

/* Returns the tasks that start now. The others that are due to start, it queues. */
RowTasks pacing_admit(Job *job, const RowTasks *in_flight);
