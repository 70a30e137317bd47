#include "actions/planning/targets.h"

PartitionList targets_of(Arena *arena, const Intent *intent, const Snapshot *snapshot,
                         bool (*wanted)(const Snapshot *, const Partition *))
{
    PartitionList targets = {0};
    const Topic *named = intent->topic ? snapshot_topic(snapshot, intent->topic) : NULL;
    const bool *listed =
        intent_has(intent, ARG_ONLY) ? partition_set_members(arena, snapshot, intent->only) : NULL;
    bool numbered = intent_has(intent, ARG_PARTITION);
    FOR_EACH (const Topic, topic, snapshot->topics) {
        if (intent->topic && topic != named)
            continue;
        for (size_t i = topic->first; i < topic->first + topic->count; i++) {
            const Partition *partition = &snapshot->partitions.items[i];
            if (listed && !listed[i])
                continue;
            if (numbered ? partition->index == intent->partition : !wanted || wanted(snapshot, partition))
                LIST_ADD(arena, targets, partition);
        }
    }
    return targets;
}

bool targets_are_topics(const Intent *intent, Error *error)
{
    FOR_EACH (const PartitionRange, range, intent->only)
        if (range->first != UNKNOWN)
            return FAIL(error, STATUS_BAD_INPUT, "%s changes whole topics: name \"%s\" without partitions",
                        intent->action->name, range->topic);
    return true;
}

const Partition *targets_changed(Plan *plan, const Snapshot *snapshot, const Run *run, size_t index)
{
    if (run->result.rows.items[index].outcome == OUTCOME_UNCHANGED)
        return NULL;
    const PlanRow *row = &run->plan->rows.items[index];
    const Partition *partition = snapshot_partition(snapshot, row->topic, row->partition);
    if (partition && !uuid_conflict(partition_topic(snapshot, partition)->id, row->topic_id))
        return partition;
    LIST_ADD(&plan->arena, plan->skipped,
             (PlanSkip){arena_strdup(&plan->arena, row->topic), row->partition,
                        partition ? "its topic was deleted and created again" : "it is no longer visible"});
    return NULL;
}

bool targets_check_name(const Snapshot *snapshot, const char *name, int32_t partition, Error *error)
{
    const Topic *topic = snapshot_topic(snapshot, name);
    if (!topic && snapshot->gaps.count > 0)
        return FAIL(error, STATUS_REFUSED, "topic \"%s\" is not visible, and the metadata is incomplete: %s",
                    name, snapshot->gaps.items[0]);
    if (!topic)
        return FAIL(error, STATUS_BAD_INPUT, "the cluster has no topic \"%s\"", name);
    if (partition != UNKNOWN && !snapshot_partition(snapshot, name, partition))
        return FAIL(error, STATUS_BAD_INPUT, "topic \"%s\" has no partition %d: it has %s, numbered from 0",
                    name, partition, fmt_count((int64_t)topic->count).text);
    return true;
}

const char *targets_why_unknown(const Snapshot *snapshot, Part part)
{
    return snapshot->parts[part].error ? snapshot->parts[part].error : "not read";
}

bool targets_need_reassignments(const Snapshot *snapshot, Error *error)
{
    if (snapshot_knows(snapshot, PART_REASSIGNMENTS))
        return true;
    return FAIL(
        error, STATUS_REFUSED,
        "the running reassignments are not known (%s), and it is not safe to change a partition during one",
        targets_why_unknown(snapshot, PART_REASSIGNMENTS));
}
