#include "model/start_risks.h"

#include "model/health.h"

typedef struct Search {
    Arena *arena;
    const Snapshot *snapshot;
    IdList starting, stopping;
    StartRisks risks;
} Search;

static void add(Search *search, LogAtRisk risk)
{
    PartitionList *truncated = &search->risks.truncated;
    if (!truncated->count || truncated->items[truncated->count - 1] != risk.partition)
        LIST_ADD(search->arena, *truncated, risk.partition);
    LIST_ADD(search->arena, search->risks.at_risk, risk);
}

static bool holds_any(const Partition *partition, IdList brokers)
{
    FOR_EACH_ID (id, brokers)
        if (ids_contain(partition_replicas(partition), id))
            return true;
    return false;
}

static bool will_run(const Search *search, const Partition *partition, int32_t id)
{
    return ids_contain(search->starting, id) ||
           (replica_is_live(search->snapshot, partition, id) && !ids_contain(search->stopping, id));
}

/* Partitions with no leader */

static void follow_last_leader(Search *search, const Partition *partition, int32_t leader)
{
    const ReplicaLog *own = partition_log(partition, leader);
    FOR_EACH_ID (id, partition_replicas(partition)) {
        const ReplicaLog *other = partition_log(partition, id);
        bool read = replica_is_live(search->snapshot, partition, id) && other && other->log_end != UNKNOWN;
        if (id == leader || (read && log_compare(other, own) >= 0))
            continue;
        Divergence split = logs_diverge(own, other);
        add(search, (LogAtRisk){partition, id, split.at == UNKNOWN ? own->log_end : split.at, split.only_b,
                                RISK_BY_LAST_LEADER});
    }
}

/* A broker that crashed leaves the ELR as it registers, and how a dead broker stopped is not known. Once the
 * ELR is empty, the start of any broker makes the controller elect the last leader. */
static bool try_last_leader(Search *search, const Partition *partition)
{
    const PartitionDetail *detail = partition_detail(partition);
    int32_t leader = partition_waiting_leader(partition);
    if (leader == NO_NODE || !will_run(search, partition, leader) || partition->replica_count == 1 ||
        (detail->eligible.count > 0 && !holds_any(partition, search->starting)))
        return false;
    Shortfall shortfall = last_leader_shortfall(search->snapshot, partition);
    if (shortfall == SHORTFALL_SEEN)
        follow_last_leader(search, partition, leader);
    else if (shortfall == SHORTFALL_UNREAD || ids_contain(search->starting, leader))
        LIST_ADD(search->arena, search->risks.leader_unread, partition);
    return shortfall == SHORTFALL_SEEN || detail->eligible.count == 0;
}

static void try_offline(Search *search, const Partition *partition)
{
    const Snapshot *snapshot = search->snapshot;
    const Topic *topic = partition_topic(snapshot, partition);
    if (partition->replica_count == 1 || try_last_leader(search, partition))
        return;
    bool eligible_unread = snapshot->eligible_enabled && !partition_detail(partition)->eligible_known;
    if (!eligible_unread && partition_returns_with(snapshot, partition, search->starting))
        return;
    bool electable = false;
    FOR_EACH_ID (id, partition_replicas(partition))
        electable = electable || will_run(search, partition, id);
    if (!electable)
        return;

    if (eligible_unread || !topic->configs_known) {
        LIST_ADD(search->arena, search->risks.election_unread, partition);
    } else if (topic_elects_uncleanly(topic)) {
        FOR_EACH_ID (id, partition_replicas(partition))
            if (partition_awaits_broker(snapshot, partition, id) && !ids_contain(search->starting, id))
                add(search, (LogAtRisk){partition, id, UNKNOWN, UNKNOWN, RISK_BY_SETTING});
    }
}

/* Elections that are over */

IdList truncation_absent(const Truncation *truncation, const Partition *partition)
{
    return truncation->absent.count || !partition ? truncation->absent : partition_replicas(partition);
}

static bool truncation_awaits_broker(const Truncation *truncation, const Partition *partition, int32_t broker)
{
    return ids_contain(truncation_absent(truncation, partition), broker) &&
           !ids_contain(truncation->rejoined, broker);
}

IdList replicas_unrecorded(Arena *arena, const Snapshot *snapshot, const OffsetPastTruncation *ahead)
{
    const Partition *partition = snapshot_partition(snapshot, ahead->topic, ahead->partition);
    if (!partition || ahead->journalled)
        return (IdList){0};
    IdList away = ids_minus(arena, partition_replicas(partition), partition_isr(partition));
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations) {
        if (truncated_partition(snapshot, truncation) != partition)
            continue;
        FOR_EACH_ID (id, partition_replicas(partition))
            if (truncation_awaits_broker(truncation, partition, id))
                away = ids_minus(arena, away, IDS(id));
    }
    return away;
}

typedef struct Election {
    IdList away; /* the starting brokers that have not followed its winner */
    int64_t offset;
    bool suspected; /* by a committed epoch alone */
} Election;

static void note_election(Arena *arena, Election *election, int32_t broker, int64_t offset)
{
    if (!election->away.count || offset < election->offset)
        election->offset = offset;
    election->away = ids_with(arena, election->away, broker);
}

/* By the partition's place in the snapshot; NULL if nothing shows an unclean election. A group's committed
 * offset is evidence of one that no journal here has. */
static const Election *earlier_elections(const Search *search)
{
    const Snapshot *snapshot = search->snapshot;
    OffsetsPastTruncation offsets_ahead = offsets_past_truncation(search->arena, snapshot, NULL);
    if (!snapshot->past.truncations.count && !offsets_ahead.count)
        return NULL;
    Election *each = ARENA_ARRAY(search->arena, Election, snapshot->partitions.count);
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations) {
        const Partition *partition = truncated_partition(snapshot, truncation);
        if (!partition)
            continue;
        FOR_EACH_ID (id, search->starting)
            if (truncation_awaits_broker(truncation, partition, id) &&
                !ids_contain(partition_isr(partition), id))
                note_election(search->arena, &each[partition - snapshot->partitions.items], id,
                              truncation->offset);
    }
    FOR_EACH (const OffsetPastTruncation, ahead, offsets_ahead) {
        const Partition *partition = snapshot_partition(snapshot, ahead->topic, ahead->partition);
        if (!partition || ahead->journalled || partition_is_offline(snapshot, partition))
            continue;
        Election *election = &each[partition - snapshot->partitions.items];
        FOR_EACH_ID (id, search->starting) {
            if (!ids_contain(partition_replicas(partition), id))
                continue;
            if (ahead->epoch_only)
                election->suspected = true;
            else
                note_election(search->arena, election, id, ahead->exact ? ahead->rewind_to : UNKNOWN);
        }
    }
    return each;
}

/* Leaders that came back empty
 *
 * Kafka elects the last in-sync replica when it returns, whatever its disk holds, and keeps no record of
 * that. An empty log alone proves nothing, since many partitions are never written to. So a leader is doubted
 * only if none of its logs has a record from before it was last elected. A log that it may have copied from
 * another live replica since, and then been given as its preferred leader, does not speak for those that it
 * has alone. */

typedef enum History {
    HISTORY_UNSEEN,
    HISTORY_MISSING,
    HISTORY_KEPT,
} History;

static bool leads_alone(const Snapshot *snapshot, const Partition *partition)
{
    FOR_EACH_ID (id, partition_replicas(partition))
        if (id != partition->leader && replica_is_live(snapshot, partition, id))
            return false;
    return true;
}

static History history_of(const Partition *partition, bool alone)
{
    /* To lose leadership and regain it takes two epochs. */
    bool reelected = partition->leader_epoch >= 2;
    const ReplicaLog *log = partition_log(partition, partition->leader);
    int64_t end =
        log && log->log_end != UNKNOWN ? log->log_end : partition_detail(partition)->last_high_watermark;
    bool all_new =
        log && log->log_start == 0 && log->last_epoch == partition->leader_epoch && log->epochs.count == 1;
    if (reelected && alone && log && log->error && log->log_start <= 0)
        return HISTORY_MISSING;
    if (end == UNKNOWN)
        return HISTORY_UNSEEN;
    if (reelected && (end == 0 || all_new))
        return HISTORY_MISSING;
    return end > 0 ? HISTORY_KEPT : HISTORY_UNSEEN;
}

static void doubt_leaders(Search *search, const PartitionList *led)
{
    IdList proven = {0}, proven_alone = {0};
    FOR_EACH (const Partition *, partition, *led) {
        bool alone = leads_alone(search->snapshot, *partition);
        if (history_of(*partition, alone) != HISTORY_KEPT)
            continue;
        proven = ids_with(search->arena, proven, (*partition)->leader);
        if (alone || (*partition)->leader != (*partition)->ids[0])
            proven_alone = ids_with(search->arena, proven_alone, (*partition)->leader);
    }
    FOR_EACH (const Partition *, partition, *led) {
        bool alone = leads_alone(search->snapshot, *partition);
        if (history_of(*partition, alone) == HISTORY_MISSING &&
            !ids_contain(alone ? proven_alone : proven, (*partition)->leader))
            LIST_ADD(search->arena, search->risks.leader_emptied, *partition);
        search->risks.follows_reelected |= (*partition)->leader_epoch >= 2;
    }
}

StartRisks start_risks(Arena *arena, const Snapshot *snapshot, IdList starting, IdList stopping)
{
    Search search = {arena, snapshot, starting, stopping, .risks.at_risk.count = 0};
    if (starting.count == 0)
        return search.risks;
    const Election *elections = earlier_elections(&search);
    PartitionList led = {0};
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        Election election = elections ? elections[partition - snapshot->partitions.items] : (Election){0};
        FOR_EACH_ID (id, election.away)
            add(&search, (LogAtRisk){partition, id, election.offset, UNKNOWN, RISK_BY_EARLIER_ELECTION});
        if (election.suspected && election.away.count == 0)
            LIST_ADD(arena, search.risks.election_suspected, partition);
        if (election.away.count > 0 || partition_is_unremarkable(snapshot, partition))
            continue;
        if (partition_is_offline(snapshot, partition))
            try_offline(&search, partition);
        else if (holds_any(partition, starting))
            LIST_ADD(arena, led, partition);
    }
    doubt_leaders(&search, &led);
    return search.risks;
}

PartitionList partitions_awaiting_followers(Arena *arena, const Snapshot *snapshot, IdList brokers,
                                            size_t limit)
{
    PartitionList found = {0};
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        if (partition->isr_count == partition->replica_count || partition->leader == NO_NODE)
            continue;
        bool awaits = false;
        FOR_EACH_ID (id, partition_replicas(partition))
            awaits =
                awaits || (!snapshot_lists(snapshot, id) && (!brokers.count || ids_contain(brokers, id)));
        if (awaits && found.count < limit)
            LIST_ADD(arena, found, partition);
    }
    return found;
}

bool start_risks_any(const StartRisks *risks)
{
    return risks->truncated.count || risks->leader_unread.count || risks->leader_emptied.count ||
           risks->election_unread.count || risks->election_suspected.count;
}
