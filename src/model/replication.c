#include "model/replication.h"

#include "base/parse.h"
#include "base/text.h"
#include "model/health.h"
#include "model/min_isr.h"

int64_t min_isr_in_force(const Snapshot *snapshot, const Partition *partition)
{
    return MIN_OF((int64_t)partition_min_isr(snapshot, partition), (int64_t)partition->replica_count);
}

bool adding_blocks_writes(const Snapshot *snapshot, const Partition *partition)
{
    return partition->isr_count >= partition->replica_count &&
           partition->isr_count < partition_min_isr(snapshot, partition);
}

bool replication_needs_revert(const Snapshot *snapshot, const PendingRevert *revert)
{
    int64_t earlier;
    if (revert->scope != SCOPE_TOPIC || !text_equal(revert->key, REPLICATION_KEY) ||
        !parse_int(revert->earlier, 1, INT32_MAX, &earlier))
        return false;
    const Topic *topic = snapshot_topic(snapshot, revert->name);
    if (!topic)
        return snapshot->gaps.count > 0;
    for (size_t i = topic->first; i < topic->first + topic->count; i++)
        if ((int64_t)partition_wanted_isr(&snapshot->partitions.items[i]) < earlier)
            return true;
    return false;
}
