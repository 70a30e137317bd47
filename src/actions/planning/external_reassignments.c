#include "actions/planning/external_reassignments.h"

#include "actions/runner/executor.h"
#include "actions/runner/record.h"

/* A snapshot that is older than a plan's end can still show its reassignments. */
static bool may_be_reassigning(const Run *run, const Snapshot *snapshot)
{
    return plan_moves_replicas(run->plan) &&
           (run->state != RUN_FINISHED ||
            run->finished_at + SECONDS(1) >= snapshot->parts[PART_REASSIGNMENTS].at);
}

static void mark_own(const Run *run, const Snapshot *snapshot, bool *own)
{
    for (size_t i = 0; i < run->plan->rows.count; i++) {
        const PlanRow *row = &run->plan->rows.items[i];
        const Partition *partition =
            run->record->rows[i].made ? snapshot_partition(snapshot, row->topic, row->partition) : NULL;
        if (partition && ids_subset(row->replicas, partition_replicas(partition)) &&
            ids_subset(partition_detail(partition)->adding, row->replicas))
            own[partition - snapshot->partitions.items] = true;
    }
}

PartitionList external_reassignments(Arena *arena, const Snapshot *snapshot, const History *history)
{
    bool *own = ARENA_ARRAY(arena, bool, snapshot->partitions.count);
    for (size_t i = 0; history && i < history_count(history); i++)
        if (may_be_reassigning(history_at(history, i), snapshot))
            mark_own(history_at(history, i), snapshot, own);

    PartitionList external = {0};
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition_is_reassigning(partition) && !own[partition - snapshot->partitions.items])
            LIST_ADD(arena, external, partition);
    return external;
}

CopyProgress reassignment_progress(const Partition *partition)
{
    const CopyProgress unknown = {UNKNOWN, UNKNOWN};
    const ReplicaLog *source = partition_log(partition, partition->leader);
    if (!source || source->size == UNKNOWN)
        return unknown;
    CopyProgress progress = {0};
    FOR_EACH_ID (broker, partition_detail(partition)->adding) {
        const ReplicaLog *log =
            ids_contain(partition_isr(partition), broker) ? source : partition_log(partition, broker);
        if (!log || log->size == UNKNOWN)
            return unknown;
        progress.done += MIN_OF(log->size, source->size);
        progress.total += source->size;
    }
    return progress;
}
