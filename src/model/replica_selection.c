#include "model/replica_selection.h"

static bool check_selection(const Snapshot *snapshot, Selection selection, Error *error)
{
    const char *doubt = view_is_complete(snapshot) ? "" : " in this snapshot, which is not complete";
    if (selection.topic && !snapshot_topic(snapshot, selection.topic))
        return FAIL(error, STATUS_BAD_INPUT, "there is no topic '%s'%s", selection.topic, doubt);
    if (selection.partition != UNKNOWN && !snapshot_partition(snapshot, selection.topic, selection.partition))
        return FAIL(error, STATUS_BAD_INPUT, "topic '%s' has no partition %d%s", selection.topic,
                    selection.partition, doubt);
    FOR_EACH_ID (id, selection.brokers)
        if (!snapshot_broker(snapshot, id))
            return FAIL(error, STATUS_BAD_INPUT, "there is no broker %d%s", id, doubt);
    return true;
}

bool selection_concerns(Selection selection, int32_t replica, int32_t leader)
{
    return selection.brokers.count == 0 || ids_contain(selection.brokers, replica) ||
           ids_contain(selection.brokers, leader);
}

static bool matches(Selection selection, const Topic *topic, const Snapshot *snapshot,
                    const Partition *partition)
{
    if ((topic && partition_topic(snapshot, partition) != topic) ||
        (selection.partition != UNKNOWN && partition->index != selection.partition))
        return false;
    FOR_EACH_ID (id, partition_replicas(partition))
        if (selection_concerns(selection, id, partition->leader))
            return true;
    return false;
}

void replicas_judge(Replicas *replicas)
{
    FollowerPairs pairs = follower_pairs_of(replicas->arena, replicas->snapshot, &replicas->matching);
    replicas->pairs = (FollowerPairs){0};
    FOR_EACH (const FollowerPair, pair, pairs)
        if (selection_concerns(replicas->selection, pair->follower, pair->leader))
            LIST_ADD(replicas->arena, replicas->pairs, *pair);
}

/* The followers' sample has the first claim. What is shown keeps the order of what matches. */
static void choose_shown(Replicas *replicas)
{
    const Snapshot *snapshot = replicas->snapshot;
    PartitionList sample = follower_pairs_sample(replicas->arena, &replicas->pairs);
    bool *sampled = ARENA_ARRAY(replicas->arena, bool, snapshot->partitions.count);
    FOR_EACH (const Partition *, partition, sample)
        sampled[*partition - snapshot->partitions.items] = true;
    size_t spare = FOLLOWERS_SAMPLED - sample.count;
    FOR_EACH (const Partition *, partition, replicas->matching) {
        bool claimed = sampled[*partition - snapshot->partitions.items];
        if (!claimed && spare == 0)
            continue;
        spare -= !claimed;
        LIST_ADD(replicas->arena, replicas->shown, *partition);
    }
}

bool replicas_choose(Replicas *replicas, Arena *arena, const Snapshot *snapshot, Selection selection,
                     Error *error)
{
    if (!check_selection(snapshot, selection, error))
        return false;
    *replicas = (Replicas){.arena = arena, .snapshot = snapshot, .selection = selection};
    const Topic *topic = selection.topic ? snapshot_topic(snapshot, selection.topic) : NULL;
    PartitionList all = partitions_worst_first(arena, snapshot, topic || selection.brokers.count > 0);
    FOR_EACH (const Partition *, partition, all)
        if (matches(selection, topic, snapshot, *partition))
            LIST_ADD(arena, replicas->matching, *partition);
    replicas_judge(replicas);
    choose_shown(replicas);
    return true;
}
