/* The health of partitions, one by one and counted. */
#include "model/health.h"

#include "model/internal_topics.h"
#include "model/min_isr.h"
#include "model/possible_leaders.h"

#include <strings.h>

/* With no quorum leader nobody drops a dead broker, so asking it is the only evidence there is. */
static inline bool is_dead(const Snapshot *snapshot, int32_t id)
{
    const Broker *broker = snapshot_broker(snapshot, id);
    return !broker || broker->state == BROKER_DOWN ||
           (snapshot->quorum.leaderless && broker->state == BROKER_UNREACHABLE);
}

bool partition_is_offline(const Snapshot *snapshot, const Partition *partition)
{
    return partition->leader == NO_NODE || is_dead(snapshot, partition->leader);
}

size_t partition_wanted_isr(const Partition *partition)
{
    const PartitionDetail *detail = partition->detail;
    if (!detail)
        return partition->replica_count;
    /* Reassignments are listed apart from the replicas, so they may name a broker that is not among them yet.
     */
    size_t wanted = 0;
    FOR_EACH_ID (id, partition_replicas(partition))
        wanted += !ids_contain(detail->adding, id) && !ids_contain(detail->observers, id);
    return wanted;
}

size_t partition_in_sync(const Snapshot *snapshot, const Partition *partition)
{
    return partition_is_offline(snapshot, partition) ? 0 : partition->isr_count;
}

unsigned partition_flags(const Snapshot *snapshot, const Partition *partition)
{
    if (partition_is_offline(snapshot, partition))
        return FLAG_OFFLINE;
    return flags_when_led(partition->isr_count, partition_wanted_isr(partition),
                          partition_min_isr(snapshot, partition));
}

Health partition_health(const Snapshot *snapshot, const Partition *partition)
{
    unsigned flags = partition_flags(snapshot, partition);
    if (flags & FLAG_OFFLINE)
        return HEALTH_OFFLINE;
    if (flags & FLAG_UNDER_MIN_ISR)
        return HEALTH_UNDER_MIN_ISR;
    return flags & FLAG_UNDER_REPLICATED ? HEALTH_UNDER_REPLICATED : HEALTH_OK;
}

bool partition_can_prefer(const Snapshot *snapshot, const Partition *partition)
{
    if (partition->replica_count == 0)
        return false;
    int32_t preferred = partition->ids[0];
    return partition->leader != preferred && ids_contain(partition_isr(partition), preferred) &&
           !partition_is_offline(snapshot, partition) && !snapshot_lost(snapshot, preferred);
}

bool topic_elects_uncleanly(const Topic *topic)
{
    const Config *config = config_find(&topic->configs, "unclean.leader.election.enable");
    return config && config->value && strcasecmp(config->value, "true") == 0;
}

bool topic_coordinates(const Topic *topic)
{
    const InternalTopic *internal = internal_topic(topic->name);
    return internal && internal->clients;
}

/* Asks whom the controller would elect, with no loss, if this broker were the only one to run. Every release
 * agrees on that. */
bool partition_awaits_broker(const Snapshot *snapshot, const Partition *partition, int32_t broker)
{
    if (!partition_is_offline(snapshot, partition) || snapshot_lists(snapshot, broker))
        return false;
    /* Even if the ELR could not be read, a sole replica must be it. */
    if (!partition_detail(partition)->eligible_known && partition->replica_count == 1)
        return partition->ids[0] == broker;

    IdList replicas = partition_replicas(partition);
    Places all = places_of(replicas, replicas), place = places_of(replicas, IDS(broker));
    Situation situation = {.replicas = all,
                           .isr = places_of(replicas, partition_isr(partition)),
                           .elr = places_of(replicas, partition_detail(partition)->eligible),
                           .fenced = all,
                           .to_unfence = place,
                           .oldest = CONTROLLER_KRAFT_4_3,
                           .newest = CONTROLLER_KRAFT_4_3,
                           .keeps_elr = true,
                           .min_isr = MOST_PLACES};
    return possible_leaders(&situation).leading != 0;
}

IdList partition_awaits(Arena *arena, const Snapshot *snapshot, const Partition *partition)
{
    IdList awaited = {0};
    FOR_EACH_ID (id, partition_replicas(partition))
        if (partition_awaits_broker(snapshot, partition, id))
            awaited = ids_with(arena, awaited, id);
    return awaited;
}

ReplicaState replica_state(const Snapshot *snapshot, const Partition *partition, int32_t broker)
{
    const PartitionDetail *detail = partition_detail(partition);
    if (is_dead(snapshot, broker) || partition_awaits_broker(snapshot, partition, broker))
        return REPLICA_DOWN;
    if (ids_contain(detail->offline_replicas, broker))
        return snapshot_lists(snapshot, broker) ? REPLICA_FAILED_DIR : REPLICA_DOWN;
    if (ids_contain(partition_isr(partition), broker))
        return REPLICA_IN_SYNC;
    if (ids_contain(detail->adding, broker))
        return REPLICA_ADDING;
    return ids_contain(detail->observers, broker) ? REPLICA_OBSERVER : REPLICA_BEHIND;
}

static bool was_scanned(const Snapshot *snapshot)
{
    return snapshot->parts[PART_PARTITIONS].at != 0 || snapshot->partitions.count > 0;
}

Counts counts_empty(const Snapshot *snapshot)
{
    if (!was_scanned(snapshot))
        return (Counts){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    bool known = snapshot->topics.count == 0;
    FOR_EACH (const Topic, topic, snapshot->topics)
        known = known || topic->min_isr != UNKNOWN;
    return (Counts){.under_min_isr = known ? 0 : UNKNOWN, .at_min_isr = known ? 0 : UNKNOWN};
}

Counts counts_of(const Snapshot *snapshot)
{
    Counts counts = counts_empty(snapshot);
    FOR_EACH (const Partition, partition, snapshot->partitions)
        counts_add(&counts, partition_flags(snapshot, partition));
    return counts;
}

PartitionList partitions_worst_first(Arena *arena, const Snapshot *snapshot, bool all)
{
    /* The topics are already in order, so a list for each class is all the sorting that it takes. */
    Arena scratch = {0};
    PartitionList classes[HEALTH_OFFLINE + 1] = {0}, list = {0};
    size_t count = 0;
    FOR_EACH (const Topic, topic, snapshot->topics) {
        for (size_t i = 0; i < topic->count; i++) {
            const Partition *partition = &snapshot->partitions.items[topic->first + i];
            bool well =
                partition_is_unremarkable(snapshot, partition) && partition->isr_count >= topic->min_isr;
            Health health = well ? HEALTH_OK : partition_health(snapshot, partition);
            if (all || health != HEALTH_OK) {
                LIST_ADD(&scratch, classes[health], partition);
                count++;
            }
        }
    }
    LIST_RESERVE(arena, list, count);
    for (size_t i = COUNT_OF(classes); i-- > 0;)
        FOR_EACH (const Partition *, partition, classes[i])
            list.items[list.count++] = *partition;
    arena_free(&scratch);
    return list;
}

static bool is_frozen(const Snapshot *snapshot)
{
    return snapshot->frozen || snapshot->quorum.leaderless;
}

bool view_is_complete(const Snapshot *snapshot)
{
    return snapshot->gaps.count == 0 && !is_frozen(snapshot) && was_scanned(snapshot) &&
           !snapshot->parts[PART_PARTITIONS].error;
}

StringList view_gaps(Arena *arena, const Snapshot *snapshot)
{
    StringList gaps = {0};
    FOR_EACH (const char *, gap, snapshot->gaps)
        LIST_ADD(arena, gaps, *gap);
    if (gaps.count > 0 || view_is_complete(snapshot))
        return gaps;

    const char *error = snapshot->parts[PART_PARTITIONS].error;
    if (is_frozen(snapshot))
        LIST_ADD(arena, gaps, "the quorum has no leader, so the brokers' metadata is frozen");
    else if (error)
        LIST_ADD(arena, gaps, arena_printf(arena, "the partitions could not be read: %s", error));
    else
        LIST_ADD(arena, gaps, "the partitions have not been read");
    return gaps;
}

const char *view_doubt(Arena *arena, const Snapshot *snapshot)
{
    if (!view_is_complete(snapshot))
        return view_gaps(arena, snapshot).items[0];
    if (snapshot->partitions.count > 0 &&
        (counts_empty(snapshot).under_min_isr < 0 || snapshot->parts[PART_MIN_ISR].error))
        return "min ISR is not known for every topic";
    if (snapshot_has_quorum(snapshot) && quorum_state(snapshot) == QUORUM_UNKNOWN)
        return "the quorum could not be checked";
    if (snapshot->parts[PART_JOURNAL].error)
        return arena_printf(arena, "the journal could not be checked: %s",
                            snapshot->parts[PART_JOURNAL].error);
    return NULL;
}

int64_t view_time(const Snapshot *snapshot)
{
    return snapshot->source == SOURCE_TEXT ? UNKNOWN : snapshot->at;
}

const char *health_name(Health health)
{
    static const char *const names[] = {
        [HEALTH_OK] = "ok",
        [HEALTH_UNDER_REPLICATED] = "under-replicated",
        [HEALTH_UNDER_MIN_ISR] = "under-min-isr",
        [HEALTH_OFFLINE] = "offline",
    };
    return names[health];
}

const char *replica_state_name(ReplicaState state)
{
    static const char *const names[] = {
        [REPLICA_IN_SYNC] = "in sync",    [REPLICA_BEHIND] = "out of sync",
        [REPLICA_DOWN] = "down",          [REPLICA_FAILED_DIR] = "failed disk",
        [REPLICA_ADDING] = "being added", [REPLICA_OBSERVER] = "observer",
    };
    return names[state];
}

const char *cluster_mode_name(ClusterMode mode)
{
    static const char *const names[] = {[MODE_KRAFT] = "kraft", [MODE_ZOOKEEPER] = "zookeeper"};
    return names[mode];
}

const Partition *truncated_partition(const Snapshot *snapshot, const Truncation *truncation)
{
    const Partition *partition = snapshot_partition(snapshot, truncation->topic, truncation->partition);
    return partition && !uuid_conflict(partition_topic(snapshot, partition)->id, truncation->topic_id)
               ? partition
               : NULL;
}
