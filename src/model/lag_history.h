/* Keeps the followers' part of a snapshot's past: how far each has got, and how often each drops out. */
#pragma once

#include "model/snapshot.h"

#define FLAP_MEMORY (5 * 60 * 1000) /* milliseconds without a drop, after which the count starts again */

/* Adds the snapshot's logs to the lag histories and catch-ups of `before`: its own past, another, or NULL. */
void lag_histories_extend(Snapshot *snapshot, const Past *before);
/* NULL if that follower has not been sampled under the partition's present leader. */
const LagHistory *lag_history_find(const Snapshot *snapshot, const Partition *partition, int32_t follower);

/* Takes over the flaps of `previous`, and counts the followers that have left an ISR since. */
void flaps_extend(Snapshot *snapshot, const Snapshot *previous);
