/* Making one snapshot out of facts that were learned at different times. Pure, on indexed snapshots. */
#pragma once

#include "model/snapshot.h"

#define SAMPLES_KEPT 450
#define SAMPLE_INTERVAL 2000 /* milliseconds */

/* A new snapshot with only the brokers and partitions of `base`. If `fresh` is not NULL, its time, its
 * brokers and the topics that it has take their place. */
Snapshot *merge_metadata(const Snapshot *base, const Snapshot *fresh);
/* Gives `into` the facts that it lacks and that still apply, with their age. */
void merge_parts(Snapshot *into, const Snapshot *from);
/* Dates the changes since `previous`, which may be NULL, and extends its samples. */
void merge_history(Snapshot *into, const Snapshot *previous);

/* The same partition of the same topic in another snapshot, or NULL. */
const Partition *merge_counterpart(const Snapshot *other, const Snapshot *snapshot,
                                   const Partition *partition);
