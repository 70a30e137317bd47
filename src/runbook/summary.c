#include "runbook/summary.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/start_risks.h"
#include "model/starting.h"
#include "model/survivors.h"

#define FULL_PERCENT 75
#define SAFE_REPLICAS 3
#define SAFE_MIN_ISR 2
#define TRUNCATION_MEMORY MINUTES(12 * 60)
#define TREND_WINDOW MINUTES(2)
#define TREND_LEAST SECONDS(3)

static void tally_brokers(Tally *tally, Arena *arena, const Snapshot *snapshot)
{
    tally->down = brokers_return_order(arena, &tally->loads);
    tally->states_known = tally->disks_known = snapshot->brokers.count > 0;
    IdList emptied = {0};
    FOR_EACH (const BrokerLoad, load, tally->loads) {
        const Broker *broker = load->broker;
        if (broker->state == BROKER_DOWN) {
            tally->lost_replicas += load->replicas;
            emptied = load->replicas == 0 ? ids_with(arena, emptied, broker->id) : emptied;
            continue;
        }
        tally->states_known &= broker->state != BROKER_UNKNOWN;
        tally->disks_known &= load->disk_percent != UNKNOWN;
        if (broker->state == BROKER_UNKNOWN)
            continue;
        tally->live = ids_with(arena, tally->live, broker->id);
        if (broker->state == BROKER_UNREACHABLE)
            tally->unreachable = ids_with(arena, tally->unreachable, broker->id);
        if (load->out_of_sync > 0)
            tally->behind = ids_with(arena, tally->behind, broker->id);
        if (load->disk_percent >= FULL_PERCENT)
            tally->full = ids_with(arena, tally->full, broker->id);
        if (broker->rack && !strings_contain(&tally->racks, broker->rack))
            LIST_ADD(arena, tally->racks, broker->rack);
    }
    tally->lost = ids_minus(arena, tally->down, emptied);
    tally->stopped = ids_minus(arena, tally->lost, brokers_starting(arena, snapshot));
}

static Doc explain_start(Arena *arena, const Snapshot *snapshot, IdList down)
{
    Doc doc = {.arena = arena};
    if (down.count > 0) {
        StartRisks risks = start_risks(arena, snapshot, down, (IdList){0});
        start_risks_explain(&risks, snapshot, &doc);
    }
    return doc;
}

static void tally_offline(Tally *tally, Arena *arena, const Snapshot *snapshot, const Partition *partition)
{
    const char *topic = partition_topic(snapshot, partition)->name;
    StringList *topics = &tally->offline_topics;
    if (topics->count == 0 || topics->items[topics->count - 1] != topic)
        LIST_ADD(arena, *topics, topic);
    tally->isr_emptied |= partition->isr_count == 0;
    tally->offsets_offline |= text_equal(topic, OFFSETS_TOPIC);
    tally->transactions_offline |= text_equal(topic, TRANSACTIONS_TOPIC);

    /* A replica whose broker may be running is not written off. */
    bool survives = false;
    FOR_EACH_ID (id, partition_replicas(partition)) {
        const Broker *broker = snapshot_broker(snapshot, id);
        survives |= replica_is_live(snapshot, partition, id) || (broker && broker->state == BROKER_UNKNOWN);
    }
    PartitionList *kind = survives ? &tally->electable : &tally->copyless;
    LIST_ADD(arena, *kind, partition);
    LIST_ADD(arena, tally->offline, partition);
}

static void tally_topic(Tally *tally, Arena *arena, const Snapshot *snapshot, const Topic *topic)
{
    bool thin = false;
    for (size_t i = 0; i < topic->count; i++) {
        const Partition *partition = &snapshot->partitions.items[topic->first + i];
        unsigned flags = partition_flags(snapshot, partition);
        if (flags & FLAG_OFFLINE)
            tally_offline(tally, arena, snapshot, partition);
        if (flags & FLAG_UNDER_MIN_ISR)
            LIST_ADD(arena, tally->under_min_isr, partition);
        if ((flags & FLAG_OFFLINE) || partition->replica_count == 0 ||
            partition->leader != partition->ids[0]) {
            tally->misplaced_leaders++;
            tally->movable_leaders += partition_can_prefer(snapshot, partition);
        }
        tally->moving += partition_is_reassigning(partition);
        thin |= partition->replica_count < SAFE_REPLICAS;
    }
    if (thin)
        LIST_ADD(arena, tally->thin_topics, topic->name);
    if (topic->min_isr == UNKNOWN)
        tally->min_isrs_known = false;
    else if (topic->min_isr < SAFE_MIN_ISR)
        LIST_ADD(arena, tally->low_min_isr_topics, topic->name);
}

static bool is_recent(const Snapshot *snapshot, const Truncation *truncation, const Partition *partition)
{
    return partition && snapshot->at - truncation->at <= TRUNCATION_MEMORY &&
           !uuid_conflict(truncation->topic_id, partition_topic(snapshot, partition)->id);
}

const Truncation *recent_truncation(const Snapshot *snapshot, const Partition *partition)
{
    const Truncation *latest = NULL;
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations)
        if (truncation->partition == partition->index &&
            text_equal(truncation->topic, partition_topic(snapshot, partition)->name) &&
            is_recent(snapshot, truncation, partition) && (!latest || truncation->at >= latest->at))
            latest = truncation;
    return latest;
}

static int by_place(const void *left, const void *right)
{
    return COMPARE(*(const Partition *const *)left, *(const Partition *const *)right);
}

static PartitionList truncation_partitions(Arena *arena, const Snapshot *snapshot)
{
    PartitionList found = {0};
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations) {
        const Partition *partition = snapshot_partition(snapshot, truncation->topic, truncation->partition);
        if (is_recent(snapshot, truncation, partition))
            LIST_ADD(arena, found, partition);
    }
    LIST_SORT(found, by_place);
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++)
        if (kept == 0 || found.items[kept - 1] != found.items[i])
            found.items[kept++] = found.items[i];
    found.count = kept;
    return found;
}

const Tally *tally_of(Arena *arena, const Snapshot *snapshot, Counts counts, BrokerLoads loads)
{
    Tally *tally = ARENA_NEW(arena, Tally);
    tally->complete = view_is_complete(snapshot);
    tally->counts = counts;
    tally->loads = loads;
    tally->min_isrs_known = true;
    tally_brokers(tally, arena, snapshot);
    FOR_EACH (const Topic, topic, snapshot->topics)
        tally_topic(tally, arena, snapshot, topic);
    tally->start_risks = explain_start(arena, snapshot, tally->down);
    tally->truncation = truncation_partitions(arena, snapshot);
    FollowerPairs pairs = follower_pairs_of(arena, snapshot, NULL);
    tally->pairs = follower_pairs_worst_first(arena, &pairs);
    return tally;
}

int64_t time_to_recover(const Snapshot *snapshot, Counts now)
{
    int64_t left = now.offline + now.under_replicated, peak = left, peak_at = snapshot->at;
    FOR_EACH (const Sample, sample, snapshot->past.samples) {
        int64_t then = sample->counts.offline + sample->counts.under_replicated;
        if (snapshot->at - sample->at <= TREND_WINDOW && then >= peak) {
            peak = then;
            peak_at = sample->at;
        }
    }
    if (left <= 0 || peak == left || snapshot->at - peak_at < TREND_LEAST)
        return UNKNOWN;
    return left * (snapshot->at - peak_at) / (peak - left) / 1000 + 1;
}
