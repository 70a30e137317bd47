#include "model/lag_history.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define HALF_WINDOW SECONDS(30) /* a rate is taken over one to two of these */

enum {
    MOST_FLAPS = 512,
    MOST_FLAPS_EACH = 32, /* so that one follower of thousands of partitions hides no other */
};

static int compare_trails(const void *a, const void *b)
{
    const Trail *first = a, *second = b;
    if (first->follower != second->follower)
        return COMPARE(first->follower, second->follower);
    if (first->partition != second->partition)
        return COMPARE(first->partition, second->partition);
    return strcmp(first->topic, second->topic);
}

static Trail trail_key(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    return (Trail){.topic = partition_topic(snapshot, partition)->name,
                   .partition = partition->index,
                   .follower = follower,
                   .leader = partition->leader};
}

static const Trail *search(const Past *past, Trail key)
{
    if (!past || past->trails.count == 0)
        return NULL;
    const Trail *found = bsearch(&key, past->trails.items, past->trails.count, sizeof key, compare_trails);
    return found && found->leader == key.leader ? found : NULL;
}

const Trail *trail_find(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    return search(&snapshot->past, trail_key(snapshot, partition, follower));
}

static void begin_at(Trail *trail, Ends reading, bool has_moved)
{
    trail->start = trail->middle = trail->moved = trail->last = reading;
    trail->has_moved = has_moved;
}

static void add_reading(Trail *trail, Ends reading)
{
    if (reading.at < trail->last.at || reading.end < trail->last.end) {
        begin_at(trail, reading, false); /* the clock stepped back, or the log was cut */
    } else if (reading.end == trail->last.end) {
        trail->last = reading;
    } else if (!trail->has_moved) {
        begin_at(trail, reading, true);
    } else {
        trail->moved = trail->last = reading;
        if (reading.at - trail->middle.at >= HALF_WINDOW) {
            trail->start = trail->middle;
            trail->middle = reading;
        }
    }
}

static void extend(Snapshot *snapshot, const Past *before, const Partition *partition, const Copy *copy)
{
    const Copy *leader = partition_copy(partition, partition->leader);
    Ends reading = {copy->read_at, copy->log_end, leader ? leader->log_end : UNKNOWN};
    bool was_read = reading.at > 0 && reading.end != UNKNOWN;
    Trail trail = trail_key(snapshot, partition, copy->broker);
    const Trail *old = search(before, trail);
    if (!old && !was_read)
        return;
    if (old)
        trail = *old;
    else
        begin_at(&trail, reading, false);
    if (was_read)
        add_reading(&trail, reading);
    trail.topic = partition_topic(snapshot, partition)->name;
    LIST_ADD(&snapshot->arena, snapshot->past.trails, trail);
}

void trails_extend(Snapshot *snapshot, const Past *before)
{
    Past earlier = before ? *before : (Past){0};
    snapshot->past.trails = (TrailList){0};
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        if (!partition->detail || partition->leader == NO_NODE)
            continue;
        FOR_EACH (const Copy, copy, partition->detail->copies)
            if (!ids_contain(partition_isr(partition), copy->broker))
                extend(snapshot, &earlier, partition, copy);
    }
    LIST_SORT(snapshot->past.trails, compare_trails);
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
