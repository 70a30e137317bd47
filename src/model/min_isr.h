/* Which min ISR is in force, what a change of it risks, and which lowered values have not been reverted. */
#pragma once

#include "model/snapshot.h"

#define MIN_ISR_KEY "min.insync.replicas"

/* The topic's min ISR on a partition that this broker leads, not capped by the replicas. A topic that sets
 * none takes its leader's, so this is UNKNOWN if that broker's configs were not read. */
int32_t min_isr_led_by(const Snapshot *snapshot, const Topic *topic, int32_t leader);
/* Once the topics' and the brokers' configs are in: where the brokers differ, a topic that sets none is given
 * the highest, instead of that of the broker that was asked. */
void min_isr_settle(Snapshot *snapshot);

/* That which is in force under the present leader; the highest, if that cannot be told. */
static inline int32_t partition_min_isr(const Snapshot *snapshot, const Partition *partition)
{
    const Topic *topic = partition_topic(snapshot, partition);
    int32_t own = topic->min_isr_varies ? min_isr_led_by(snapshot, topic, partition->leader) : UNKNOWN;
    return own == UNKNOWN ? topic->min_isr : own;
}

/* Why the topic's min ISR must not be changed now, with the fix; or NULL. Needs PART_ELIGIBLE. */
const char *min_isr_hazard(Arena *arena, const Snapshot *snapshot, const Topic *topic);

/* What a new min ISR does to a partition's acks=all writes. */
typedef enum MinIsrEffect {
    MIN_ISR_NO_EFFECT,
    MIN_ISR_FREES,
    MIN_ISR_FREES_BEFORE_3_7, /* all replicas are in sync, and are fewer than the present value */
    MIN_ISR_BLOCKS,
    MIN_ISR_STILL_BLOCKS,
    MIN_ISR_NO_MARGIN,
    MIN_ISR_TOO_FEW_REPLICAS,
    MIN_ISR_OFFLINE,
    MIN_ISR_EFFECT_COUNT,
} MinIsrEffect;

MinIsrEffect min_isr_effect(const Snapshot *snapshot, const Partition *partition, int32_t wanted);
/* How many of the topic's partitions take acks=all writes now, and would not under this min ISR. */
int64_t min_isr_would_block(const Snapshot *snapshot, const Topic *topic, int32_t wanted);

/* The min ISR of a topic whose own config is this. For NULL that is the brokers', or UNKNOWN if none of
 * them showed it. */
int32_t min_isr_when_set_to(const Snapshot *snapshot, const char *value);
/* Whether this is a lowered min ISR, and the snapshot does not show it to be back. */
bool min_isr_needs_revert(const Snapshot *snapshot, const PendingRevert *revert);
