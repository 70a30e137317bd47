/* When the followers outside the ISR will have caught up. Pure functions of a snapshot and its past.
 *
 * A time is in milliseconds, and is UNKNOWN unless it should be within a quarter of the truth. It needs every
 * log that the follower copies: the lag in some partitions says little about the rest. */
#pragma once

#include "model/snapshot.h"

/* Adds the snapshot's logs to the catch-ups of `before`, which may be its own. */
void catch_ups_extend(Snapshot *snapshot, const Past *before);

/* For all that a follower fetches from one leader, or with `only`, for that one of those partitions. */
int64_t catch_up_time(const Snapshot *snapshot, int32_t follower, int32_t leader, const Partition *only);
/* Until no partition is short of replicas. UNKNOWN too if a replica is not on its way, or none is missing. */
int64_t catch_up_time_of_all(const Snapshot *snapshot);
/* Whether a follower has no time yet, and more readings would give one. */
bool catch_up_needs_readings(const Snapshot *snapshot, int32_t follower);
