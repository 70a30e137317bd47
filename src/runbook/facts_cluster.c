/* The facts of the cluster as a whole. */
#include "runbook/facts.h"

#include "base/table.h"
#include "base/text.h"
#include "describe/words.h"
#include "model/catch_up.h"
#include "model/groups_hit.h"
#include "model/starting.h"
#include "model/survivors.h"
#include "runbook/summary.h"

#define MOST_GROUPS 20

/* A partial scan can show that something is wrong, but never that nothing is. */
static Value seen_number(const Facts *facts, int64_t number)
{
    return number > 0 || facts->summary->complete ? value_number(number) : VALUE_UNKNOWN;
}

static Value seen_flag(const Facts *facts, bool flag)
{
    return flag || facts->summary->complete ? value_flag(flag) : VALUE_UNKNOWN;
}

static Value seen(const Facts *facts, Type type, Value list)
{
    return value_count(type, list) > 0 || facts->summary->complete ? list : VALUE_UNKNOWN;
}

static Value seen_brokers(const Facts *facts, IdList brokers)
{
    if (brokers.count == 0 && !facts->summary->states_known)
        return VALUE_UNKNOWN;
    return seen(facts, TYPE_BROKERS, value_brokers(brokers));
}

static Value read_complete(const Facts *facts)
{
    return value_flag(facts->summary->complete);
}

static Value read_gaps(const Facts *facts)
{
    return value_texts(view_gaps(facts->arena, facts->snapshot));
}

static Value read_cluster_id(const Facts *facts)
{
    return value_text(facts->snapshot->cluster_id);
}

static Value read_mode(const Facts *facts)
{
    return value_text(cluster_mode_name(facts->snapshot->mode));
}

static Value read_quorum_state(const Facts *facts)
{
    QuorumState state = quorum_state(facts->snapshot);
    return value_text(state == QUORUM_UNKNOWN ? NULL : quorum_state_name(state));
}

static Value read_offline(const Facts *facts)
{
    return seen_number(facts, facts->summary->analysis.counts.offline);
}

static Value read_under_min_isr(const Facts *facts)
{
    return facts->summary->analysis.counts.under_min_isr == 0 && !facts->summary->min_isrs_known
               ? VALUE_UNKNOWN
               : seen_number(facts, facts->summary->analysis.counts.under_min_isr);
}

static Value read_under_replicated(const Facts *facts)
{
    return seen_number(facts, facts->summary->analysis.counts.under_replicated);
}

static Value read_time_to_recover(const Facts *facts)
{
    return facts->summary->complete ? value_seconds(catch_up_time_of_all(facts->snapshot)) : VALUE_UNKNOWN;
}

static Value read_offline_partitions(const Facts *facts)
{
    return seen(facts, TYPE_PARTITIONS, value_partitions(facts->summary->offline));
}

static Value read_electable_partitions(const Facts *facts)
{
    return seen(facts, TYPE_PARTITIONS, value_partitions(facts->summary->electable));
}

static Value read_copyless_partitions(const Facts *facts)
{
    return seen(facts, TYPE_PARTITIONS, value_partitions(facts->summary->no_survivor));
}

static Value read_under_min_isr_partitions(const Facts *facts)
{
    return read_under_min_isr(facts).known ? value_partitions(facts->summary->under_min_isr) : VALUE_UNKNOWN;
}

static Value read_truncated_partitions(const Facts *facts)
{
    bool unread = facts->summary->truncated.count == 0 && facts->snapshot->parts[PART_JOURNAL].error;
    return unread ? VALUE_UNKNOWN : value_partitions(facts->summary->truncated);
}

static Value read_groups_past_truncation(const Facts *facts)
{
    StringList groups = {0};
    OffsetsPastTruncation offsets_ahead = offsets_past_truncation(facts->arena, facts->snapshot, NULL);
    FOR_EACH (const OffsetPastTruncation, ahead, offsets_ahead)
        if (groups.count == 0 || !text_equal(groups.items[groups.count - 1], ahead->group))
            LIST_ADD(facts->arena, groups, ahead->group);
    return groups.count > 0 || snapshot_knows(facts->snapshot, PART_GROUPS) ? value_texts(groups)
                                                                            : VALUE_UNKNOWN;
}

static Value read_stopped_groups(const Facts *facts)
{
    StringList ids = {0};
    GroupsHit hits = groups_hit(facts->arena, facts->snapshot);
    FOR_EACH (const GroupHit, hit, hits)
        LIST_ADD(facts->arena, ids, hit->group->id);
    bool read = facts->summary->offline.count == 0 || snapshot_knows(facts->snapshot, PART_GROUPS);
    return ids.count > 0 || read ? seen(facts, TYPE_TEXTS, value_texts(ids)) : VALUE_UNKNOWN;
}

static Value read_stopped_group_details(const Facts *facts)
{
    GroupsHit hits = groups_hit(facts->arena, facts->snapshot);
    Value value = value_table(facts->arena);
    if (hits.count == 0)
        return read_stopped_groups(facts).known ? value : VALUE_UNKNOWN;
    Table table = {.doc = &value.table};
    TABLE_HEAD(&table, "STOPPED GROUP", ">OFFLINE PARTITIONS", "COORDINATOR", "CLIENTS");
    for (const GroupHit *hit = hits.items; hit < hits.items + MIN_OF(hits.count, MOST_GROUPS); hit++) {
        const StringList *clients = &hit->group->clients;
        TABLE_ROW(&table, hit->group->id, fmt_count((int64_t)hit->offline).text,
                  hit->no_coordinator ? "offline" : "online",
                  clients->count > 0 ? words_names(facts->arena, clients) : "none seen");
    }
    table_end(&table, 0);
    describe_rest(&value.table, 0, hits.count, MOST_GROUPS);
    return value;
}

static Value read_hanging_transactions(const Facts *facts)
{
    size_t found = facts->snapshot->hanging.found.count;
    bool searched = evidence_holds(facts->snapshot, finding_kinds[FINDING_TRANSACTION_HANGING].needs);
    return found > 0 || searched ? value_number((int64_t)found) : VALUE_UNKNOWN;
}

static Value read_offline_topics(const Facts *facts)
{
    return seen(facts, TYPE_TEXTS, value_texts(facts->summary->offline_topics));
}

static Value read_offsets_offline(const Facts *facts)
{
    return seen_flag(facts, facts->summary->offsets_offline);
}

static Value read_transactions_offline(const Facts *facts)
{
    return seen_flag(facts, facts->summary->transactions_offline);
}

static Value read_live_brokers(const Facts *facts)
{
    return facts->summary->states_known ? seen_brokers(facts, facts->summary->live) : VALUE_UNKNOWN;
}

static Value read_down_brokers(const Facts *facts)
{
    return seen_brokers(facts, facts->summary->down);
}

static Value read_lost_brokers(const Facts *facts)
{
    return seen_brokers(facts, facts->summary->lost);
}

static Value read_starting_brokers(const Facts *facts)
{
    IdList starting = brokers_starting(facts->arena, facts->snapshot);
    return starting.count > 0 || evidence_holds(facts->snapshot, finding_kinds[FINDING_BROKER_STARTING].needs)
               ? value_brokers(starting)
               : VALUE_UNKNOWN;
}

static Value read_stopped_brokers(const Facts *facts)
{
    return read_lost_brokers(facts).known ? value_brokers(facts->summary->stopped) : VALUE_UNKNOWN;
}

static Value read_start_is_risky(const Facts *facts)
{
    return seen_flag(facts, facts->summary->start_risks.lines.count > 0);
}

static Value read_start_risks(const Facts *facts)
{
    return (Value){.known = true, .table = facts->summary->start_risks};
}

static Value read_unreachable_brokers(const Facts *facts)
{
    return snapshot_knows(facts->snapshot, PART_REACH) ? value_brokers(facts->summary->unreachable)
                                                       : VALUE_UNKNOWN;
}

static Value read_behind_brokers(const Facts *facts)
{
    return seen_brokers(facts, facts->summary->behind);
}

static Value read_full_brokers(const Facts *facts)
{
    return facts->summary->full.count > 0 || facts->summary->disks_known ? value_brokers(facts->summary->full)
                                                                         : VALUE_UNKNOWN;
}

static Value read_racks(const Facts *facts)
{
    return facts->snapshot->source != SOURCE_TEXT && facts->summary->states_known
               ? value_texts(facts->summary->racks)
               : VALUE_UNKNOWN;
}

static Value read_lost_replicas(const Facts *facts)
{
    return read_lost_brokers(facts).known ? value_number(facts->summary->lost_replicas) : VALUE_UNKNOWN;
}

static Value read_moving(const Facts *facts)
{
    return facts->summary->moving > 0 || snapshot_knows(facts->snapshot, PART_REASSIGNMENTS)
               ? seen_number(facts, facts->summary->moving)
               : VALUE_UNKNOWN;
}

static Value read_misplaced_leaders(const Facts *facts)
{
    return seen_number(facts, facts->summary->misplaced_leaders);
}

static Value read_movable_leaders(const Facts *facts)
{
    return seen_number(facts, facts->summary->movable_leaders);
}

static Value read_thin_topics(const Facts *facts)
{
    return seen(facts, TYPE_TEXTS, value_texts(facts->summary->thin_topics));
}

static Value read_low_min_isr_topics(const Facts *facts)
{
    return facts->summary->low_min_isr_topics.count > 0 || facts->summary->min_isrs_known
               ? seen(facts, TYPE_TEXTS, value_texts(facts->summary->low_min_isr_topics))
               : VALUE_UNKNOWN;
}

const Fact cluster_facts[] = {
    {"complete", TYPE_FLAG, OF_CLUSTER, read_complete,
     "no partition can be missing or out of date in this snapshot"},
    {"gaps", TYPE_TEXTS, OF_CLUSTER, read_gaps, "why the snapshot is not complete"},
    {"cluster_id", TYPE_TEXT, OF_CLUSTER, read_cluster_id, "the cluster's id"},
    {"mode", TYPE_TEXT, OF_CLUSTER, read_mode, "kraft or zookeeper"},
    {"quorum_state", TYPE_TEXT, OF_CLUSTER, read_quorum_state,
     "healthy, degraded or no-leader; unknown on ZooKeeper"},
    {"offline", TYPE_NUMBER, OF_CLUSTER, read_offline, "partitions with no live leader"},
    {"under_min_isr", TYPE_NUMBER, OF_CLUSTER, read_under_min_isr,
     "partitions with a leader and fewer in sync than min ISR"},
    {"under_replicated", TYPE_NUMBER, OF_CLUSTER, read_under_replicated,
     "partitions with a leader and a replica out of sync"},
    {"time_to_recover", TYPE_SECONDS, OF_CLUSTER, read_time_to_recover,
     "until all are in sync; unknown unless every missing replica is catching up at a steady rate"},
    {"offline_partitions", TYPE_PARTITIONS, OF_CLUSTER, read_offline_partitions, "those with no live leader"},
    {"electable_partitions", TYPE_PARTITIONS, OF_CLUSTER, read_electable_partitions,
     "offline, with a replica that runs or may run"},
    {"copyless_partitions", TYPE_PARTITIONS, OF_CLUSTER, read_copyless_partitions,
     "offline, with no replica running"},
    {"under_min_isr_partitions", TYPE_PARTITIONS, OF_CLUSTER, read_under_min_isr_partitions,
     "those that under_min_isr counts"},
    {"cut_partitions", TYPE_PARTITIONS, OF_CLUSTER, read_truncated_partitions,
     "those that the journal has as elected uncleanly in the last 12 hours"},
    {"groups_past_cut", TYPE_TEXTS, OF_CLUSTER, read_groups_past_truncation,
     "groups that will skip records unless they are rewound"},
    {"stopped_groups", TYPE_TEXTS, OF_CLUSTER, read_stopped_groups, "groups that an offline partition stops"},
    {"stopped_group_details", TYPE_TABLE, OF_CLUSTER, read_stopped_group_details,
     "those groups, with their client ids"},
    {"hanging_transactions", TYPE_NUMBER, OF_CLUSTER, read_hanging_transactions,
     "how many were found after an unclean election"},
    {"offline_topics", TYPE_TEXTS, OF_CLUSTER, read_offline_topics, "topics with an offline partition"},
    {"offsets_offline", TYPE_FLAG, OF_CLUSTER, read_offsets_offline,
     "a partition of `__consumer_offsets` is offline"},
    {"transactions_offline", TYPE_FLAG, OF_CLUSTER, read_transactions_offline,
     "a partition of `__transaction_state` is offline"},
    {"live_brokers", TYPE_BROKERS, OF_CLUSTER, read_live_brokers,
     "those that the cluster lists; unknown unless every broker's state is known"},
    {"down_brokers", TYPE_BROKERS, OF_CLUSTER, read_down_brokers,
     "those that are down, the one to bring back first in front"},
    {"lost_brokers", TYPE_BROKERS, OF_CLUSTER, read_lost_brokers,
     "the same, less those that no longer hold a replica"},
    {"starting_brokers", TYPE_BROKERS, OF_CLUSTER, read_starting_brokers,
     "down, with a process that runs, as when it loads its logs"},
    {"stopped_brokers", TYPE_BROKERS, OF_CLUSTER, read_stopped_brokers,
     "the lost ones that are not seen to be starting"},
    {"start_is_risky", TYPE_FLAG, OF_CLUSTER, read_start_is_risky,
     "starting the brokers that are down would or may erase records"},
    {"start_risks", TYPE_TABLE, OF_CLUSTER, read_start_risks, "which records, and how to keep them"},
    {"unreachable_brokers", TYPE_BROKERS, OF_CLUSTER, read_unreachable_brokers,
     "listed, with no answer from here"},
    {"behind_brokers", TYPE_BROKERS, OF_CLUSTER, read_behind_brokers,
     "live, and out of sync for some partition"},
    {"full_brokers", TYPE_BROKERS, OF_CLUSTER, read_full_brokers, "those with a volume at 75% or more"},
    {"racks", TYPE_TEXTS, OF_CLUSTER, read_racks, "the racks of the live brokers"},
    {"lost_replicas", TYPE_NUMBER, OF_CLUSTER, read_lost_replicas, "replicas on brokers that are down"},
    {"moving", TYPE_NUMBER, OF_CLUSTER, read_moving, "partitions being reassigned"},
    {"misplaced_leaders", TYPE_NUMBER, OF_CLUSTER, read_misplaced_leaders,
     "partitions not led by their first replica"},
    {"movable_leaders", TYPE_NUMBER, OF_CLUSTER, read_movable_leaders,
     "those that a preferred election would change now"},
    {"thin_topics", TYPE_TEXTS, OF_CLUSTER, read_thin_topics, "topics with fewer than three replicas"},
    {"low_min_isr_topics", TYPE_TEXTS, OF_CLUSTER, read_low_min_isr_topics, "topics with min ISR 1"},
    {0},
};
