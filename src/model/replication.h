/* What a change in the number of replicas does to writes, and which lowered numbers have not been reverted.
 */
#pragma once

#include "model/snapshot.h"

/* The key of a pending revert that is no config: a plan dropped dead replicas that it could not replace. */
#define REPLICATION_KEY "replication.factor"

/* How many replicas must be in sync for an acks=all write, from Kafka 3.7: the lesser of min ISR and the
 * replicas, those being added included. UNKNOWN if min ISR is. */
int64_t min_isr_in_force(const Snapshot *snapshot, const Partition *partition);
/* Whether a partition takes acks=all writes only because it has fewer replicas than min ISR. A new replica
 * then stops them until it is in sync. False if min ISR is not known. */
bool adding_blocks_writes(const Snapshot *snapshot, const Partition *partition);

/* Whether this is a lowered replication factor, and the snapshot does not show it to be back. */
bool replication_needs_revert(const Snapshot *snapshot, const PendingRevert *revert);
