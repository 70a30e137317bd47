/* What a partition with a leader needs. Kafka elects the last in-sync replica whatever its disk holds, and
 * keeps no record of that. But a partition that was never written to is empty too, and a broker that has
 * caught up is rightly given the lead again. So each leader is judged by all that it leads. */
#include "recovery/outage.h"

typedef struct LeaderEvidence {
    IdList came_empty;  /* leads a new log, and not by a preferred election */
    IdList has_history; /* leads a log with older records */
    IdList stayed;      /* took over directly from the leader before it, so it was not away */
} LeaderEvidence;

static bool looks_new(const PartitionCase *each, const ReplicaLog *log)
{
    return ids_contain(each->seen->emptied, each->partition->leader) || log_may_be_new(log);
}

static bool may_be_by_preference(const Partition *partition)
{
    return partition->leader == partition->ids[0] && partition->isr_count > 1;
}

/* Whether its log has nothing of the epoch before the present one. */
static bool skips_an_epoch(const Partition *partition, const ReplicaLog *log)
{
    int32_t previous = partition->leader_epoch - 1;
    FOR_EACH (const EpochEnd, known, log->epochs)
        if (known->epoch == previous)
            return false;
    return log->last_epoch != previous && (log->last_epoch != UNKNOWN || log_is_empty(log));
}

static LeaderEvidence gather_evidence(const Outage *outage)
{
    LeaderEvidence evidence = {0};
    FOR_EACH (const PartitionCase, each, outage->cases) {
        const Partition *partition = each->partition;
        const ReplicaLog *log = case_log(each, partition->leader);
        IdList *list = NULL;
        if (log && each->doubt >= LEADER_MAY_HAVE_COPIED_EMPTY && !skips_an_epoch(partition, log))
            list = &evidence.stayed;
        else if (log && each->doubt == LEADER_MAY_BE_EMPTY && !looks_new(each, log))
            list = &evidence.has_history;
        else if (log && each->doubt == LEADER_MAY_BE_EMPTY && !may_be_by_preference(partition))
            list = &evidence.came_empty;
        if (list)
            *list = ids_with(outage->arena, *list, partition->leader);
    }
    return evidence;
}

/* A follower truncates within moments, unless it cannot reach the leader. */
static bool has_yet_to_truncate(const PartitionCase *each, int32_t broker)
{
    const ReplicaLog *log = case_log(each, broker);
    return !ids_contain(partition_isr(each->partition), broker) && log && !log_is_empty(log) &&
           log->last_epoch < each->partition->leader_epoch;
}

/* Each follower would take the leader's place, with the same log. */
static void judge_new_log(const Outage *outage, PartitionCase *each, const ReplicaLog *log, bool sure)
{
    Arena *arena = outage->arena;
    IdList copies = each->unreported;
    FOR_EACH_ID (id, each->live)
        if (!log_is_empty(log) || !has_yet_to_truncate(each, id))
            copies = ids_with(arena, copies, id);
    IdList starting = ids_common(arena, each->intact, outage->starting);
    bool runs_with_records = !ids_subset(each->live, copies);

    if (log_is_empty(log) && sure && (each->intact.count > 0 || runs_with_records))
        each->need = NEED_STOP;
    else if (each->intact.count > 0)
        each->need = NEED_HISTORY_CHOICE;
    if (each->need != NEED_NOTHING)
        each->to_stop = ids_union(arena, starting, copies);
}

static void judge(const Outage *outage, PartitionCase *each, const LeaderEvidence *evidence)
{
    const Partition *partition = each->partition;
    int32_t leader = partition->leader;
    const ReplicaLog *log = case_log(each, leader);
    if (each->doubt == LEADER_MAY_BE_STALE) {
        if (log && !ids_contain(evidence->stayed, leader))
            judge_new_log(outage, each, log, false);
        return;
    }
    if (each->doubt == LEADER_MAY_HAVE_COPIED_EMPTY && ids_contain(evidence->stayed, leader) &&
        ids_common(outage->arena, partition_isr(partition), evidence->came_empty).count == 0)
        return;
    if (!log && each->intact.count > 0)
        each->need = NEED_READING;
    if (!log || !looks_new(each, log))
        return;
    bool may_be_innocent =
        ids_contain(evidence->has_history, leader) && !ids_contain(evidence->came_empty, leader);
    may_be_innocent |= !ids_contain(outage->answers.empty, leader) &&
                       topic_elects_uncleanly(partition_topic(outage->snapshot, partition));
    judge_new_log(outage, each, log, each->doubt == LEADER_MAY_BE_EMPTY && !may_be_innocent);
}

void led_judge(Outage *outage)
{
    LeaderEvidence evidence = gather_evidence(outage);
    FOR_EACH (PartitionCase, each, outage->cases)
        if (each->doubt != LEADER_TRUSTED)
            judge(outage, each, &evidence);
}
