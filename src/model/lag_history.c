#include "model/lag_history.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/catch_up.h"

#include <stdlib.h>
#include <string.h>

#define HALF_WINDOW SECONDS(30) /* a rate is taken over one to two of these */

enum {
    MOST_FLAPS = 512,
    MOST_FLAPS_EACH = 32, /* so that one follower of thousands of partitions hides no other */
};

static int compare_histories(const void *a, const void *b)
{
    const LagHistory *first = a, *second = b;
    if (first->follower != second->follower)
        return COMPARE(first->follower, second->follower);
    if (first->partition != second->partition)
        return COMPARE(first->partition, second->partition);
    return strcmp(first->topic, second->topic);
}

static LagHistory history_key(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    return (LagHistory){.topic = partition_topic(snapshot, partition)->name,
                        .partition = partition->index,
                        .follower = follower,
                        .leader = partition->leader};
}

static const LagHistory *search(const Past *past, LagHistory key)
{
    if (!past || past->lag_histories.count == 0)
        return NULL;
    const LagHistory *found =
        bsearch(&key, past->lag_histories.items, past->lag_histories.count, sizeof key, compare_histories);
    return found && found->leader == key.leader ? found : NULL;
}

const LagHistory *lag_history_find(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    return search(&snapshot->past, history_key(snapshot, partition, follower));
}

static void begin_at(LagHistory *history, LagSample sample, bool has_moved)
{
    history->start = history->middle = history->moved = history->last = sample;
    history->has_moved = has_moved;
}

static void add_sample(LagHistory *history, LagSample sample)
{
    if (sample.at < history->last.at || sample.end < history->last.end) {
        begin_at(history, sample, false); /* the clock stepped back, or the log was truncated */
    } else if (sample.end == history->last.end) {
        history->last = sample;
    } else if (!history->has_moved) {
        begin_at(history, sample, true);
    } else {
        history->moved = history->last = sample;
        if (sample.at - history->middle.at >= HALF_WINDOW) {
            history->start = history->middle;
            history->middle = sample;
        }
    }
}

static void extend(Snapshot *snapshot, const Past *before, const Partition *partition, const ReplicaLog *log)
{
    const ReplicaLog *leader = partition_log(partition, partition->leader);
    LagSample sample = {log->read_at, log->log_end, leader ? leader->log_end : UNKNOWN};
    bool was_read = sample.at > 0 && sample.end != UNKNOWN;
    LagHistory history = history_key(snapshot, partition, log->broker);
    const LagHistory *old = search(before, history);
    if (!old && !was_read)
        return;
    if (old)
        history = *old;
    else
        begin_at(&history, sample, false);
    if (was_read)
        add_sample(&history, sample);
    history.topic = partition_topic(snapshot, partition)->name;
    LIST_ADD(&snapshot->arena, snapshot->past.lag_histories, history);
}

void lag_histories_extend(Snapshot *snapshot, const Past *before)
{
    Past earlier = before ? *before : (Past){0};
    snapshot->past.lag_histories = (LagHistories){0};
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        if (!partition->detail || partition->leader == NO_NODE)
            continue;
        FOR_EACH (const ReplicaLog, log, partition->detail->logs)
            if (!ids_contain(partition_isr(partition), log->broker))
                extend(snapshot, &earlier, partition, log);
    }
    LIST_SORT(snapshot->past.lag_histories, compare_histories);
    catch_ups_extend(snapshot, &earlier);
}

static void count_drop(Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    const char *topic = partition_topic(snapshot, partition)->name;
    size_t own = 0;
    FOR_EACH (Flap, flap, snapshot->past.flaps) {
        if (flap->follower != follower)
            continue;
        own++;
        if (flap->partition == partition->index && text_equal(flap->topic, topic)) {
            flap->leader = partition->leader;
            flap->drops++;
            flap->last_at = snapshot->at;
            return;
        }
    }
    if (own < MOST_FLAPS_EACH && snapshot->past.flaps.count < MOST_FLAPS)
        LIST_ADD(&snapshot->arena, snapshot->past.flaps,
                 (Flap){topic, partition->index, follower, partition->leader, 1, snapshot->at, snapshot->at});
}

static void count_drops(Snapshot *snapshot, const Partition *partition, const Snapshot *previous)
{
    const Partition *old =
        snapshot_partition(previous, partition_topic(snapshot, partition)->name, partition->index);
    if (!old || old->leader != partition->leader)
        return;
    FOR_EACH_ID (id, partition_isr(old))
        if (!ids_contain(partition_isr(partition), id) && ids_contain(partition_replicas(partition), id) &&
            snapshot_lists(snapshot, id))
            count_drop(snapshot, partition, id);
}

void flaps_extend(Snapshot *snapshot, const Snapshot *previous)
{
    /* A broker that stops leaves its ISRs a moment before it leaves the cluster, so that drop is forgiven. */
    FOR_EACH (const Flap, old, previous->past.flaps) {
        const Topic *topic = snapshot_topic(snapshot, old->topic);
        if (topic && snapshot_lists(snapshot, old->follower) && snapshot->at - old->last_at < FLAP_MEMORY)
            LIST_ADD(&snapshot->arena, snapshot->past.flaps, *old)->topic = topic->name;
    }
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition->isr_count < partition->replica_count && partition->leader != NO_NODE)
            count_drops(snapshot, partition, previous);
}
