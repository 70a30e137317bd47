#include "findings/findings.h"

#include "base/text.h"
#include "findings/checks/checks.h"

#define BROKER_LOSS "broker-loss"
#define NOT_ENOUGH_REPLICAS "not-enough-replicas"
#define REPLICA_FETCHER "replica-fetcher"
#define QUORUM_EPOCH "quorum-epoch"

const FindingKind finding_kinds[FINDING_COUNT] = {
    [FINDING_ZOOKEEPER_DOWN] = {"zookeeper-down", BROKER_LOSS,
                                "ZooKeeper does not answer the brokers, so nothing can change.",
                                NEEDS_ZOOKEEPER},
    [FINDING_QUORUM_NO_LEADER] = {"quorum-no-leader", QUORUM_EPOCH,
                                  "The controllers have no leader, so nothing can change.",
                                  NEEDS_QUORUM_LEADER},
    [FINDING_TWO_LEADERS] = {"two-leaders", QUORUM_EPOCH, "Two controllers each claim to lead the quorum.",
                             NEEDS_QUORUM_LEADER},
    [FINDING_ELECTION_CHURN] = {"election-churn", QUORUM_EPOCH,
                                "The quorum holds one election after another.",
                                NEEDS_PART(PART_QUORUM) | NEEDS_WATCHING},
    [FINDING_DUPLICATE_NODE_ID] = {"duplicate-node-id", QUORUM_EPOCH, "Two processes run with one node id.",
                                   NEEDS_QUORUM_LEADER},
    [FINDING_STALE_METADATA] = {"stale-metadata", QUORUM_EPOCH,
                                "A running broker's metadata trails the cluster's.",
                                NEEDS_VIEW | NEEDS_QUORUM_LEADER},
    [FINDING_BROKER_DOWN] = {"broker-down", BROKER_LOSS, "The cluster has lost a broker.",
                             NEEDS_ALL_PARTITIONS},
    [FINDING_BROKER_STARTING] = {"broker-starting", BROKER_LOSS,
                                 "A broker runs, and has not joined the cluster yet.",
                                 NEEDS_VIEW | NEEDS_STARTS},
    [FINDING_LOG_DIR_OFFLINE] = {"log-dir-offline", BROKER_LOSS, "A running broker has lost a log directory.",
                                 NEEDS_VIEW | NEEDS_PART(PART_LOG_DIRS)},
    [FINDING_EMPTY_LEADER_WAITING] = {"empty-leader-waiting", BROKER_LOSS,
                                      "Kafka is about to elect a copy that will erase better ones.",
                                      NEEDS_ALL_PARTITIONS | NEEDS_SURVIVORS},
    [FINDING_BROKER_UNREACHABLE] = {"broker-unreachable", BROKER_LOSS,
                                    "The cluster lists a broker that does not answer from here.",
                                    NEEDS_VIEW | NEEDS_PART(PART_REACH)},
    [FINDING_LEADER_ISOLATED] = {"leader-isolated", REPLICA_FETCHER, "No follower keeps up with one leader.",
                                 NEEDS_ALL_PARTITIONS | NEEDS_LEADERS},
    [FINDING_FOLLOWER_BEHIND] = {"follower-behind", REPLICA_FETCHER, "A running broker is outside the ISR.",
                                 NEEDS_ALL_PARTITIONS | NEEDS_LEADERS},
    [FINDING_ISR_FLAPPING] = {"isr-flapping", REPLICA_FETCHER,
                              "A running follower keeps leaving and rejoining an ISR.",
                              NEEDS_ALL_PARTITIONS | NEEDS_WATCHING},
    [FINDING_PARTITIONS_OFFLINE] = {"partitions-offline", BROKER_LOSS,
                                    "Partitions have no leader: no reads or writes.", NEEDS_ALL_PARTITIONS},
    [FINDING_COORDINATOR_OFFLINE] = {"coordinator-offline", BROKER_LOSS,
                                     "Some groups or transactions have no coordinator.",
                                     NEEDS_ALL_PARTITIONS},
    [FINDING_GROUP_PAST_TRUNCATION] = {"group-past-cut", BROKER_LOSS,
                                       "A group's commit lies past the point where a log was cut.",
                                       NEEDS_ALL_PARTITIONS | NEEDS_LEADERS | NEEDS_PART(PART_GROUPS)},
    [FINDING_TRANSACTION_HANGING] = {"transaction-hanging", BROKER_LOSS,
                                     "An unclean election has left a transaction open for ever.",
                                     NEEDS_ALL_PARTITIONS | NEEDS_JOURNAL | NEEDS_TRANSACTIONS},
    [FINDING_RF_BELOW_MIN_ISR] = {"rf-below-min-isr", NOT_ENOUGH_REPLICAS,
                                  "A topic has fewer replicas than its min ISR.",
                                  NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_MIN_ISR)},
    [FINDING_UNDER_MIN_ISR] = {"under-min-isr", NOT_ENOUGH_REPLICAS,
                               "Too few replicas are in sync: acks=all writes fail.",
                               NEEDS_ALL_PARTITIONS | NEEDS_LEADERS | NEEDS_PART(PART_MIN_ISR)},
    [FINDING_VOTER_DISK_REPLACED] = {"voter-disk-replaced", QUORUM_EPOCH,
                                     "A controller runs on a new disk, and has no vote.",
                                     NEEDS_QUORUM_LEADER},
    [FINDING_VOTER_DOWN] = {"voter-down", QUORUM_EPOCH, "A controller has left the quorum.",
                            NEEDS_QUORUM_LEADER},
    [FINDING_VOTER_BEHIND] = {"voter-behind", QUORUM_EPOCH,
                              "A running controller trails the leader's epoch or log.", NEEDS_QUORUM_LEADER},
    [FINDING_DISK_FILLING] = {"disk-filling", BROKER_LOSS, "A broker's volume is at least 75% full.",
                              NEEDS_VIEW | NEEDS_PART(PART_LOG_DIRS)},
    [FINDING_MOVE_STALLED] = {"move-stalled", BROKER_LOSS, "A move of replicas cannot finish.",
                              NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_REASSIGNMENTS)},
    [FINDING_ORPHAN_THROTTLE] = {"orphan-throttle", BROKER_LOSS,
                                 "A replication throttle has no move behind it.",
                                 NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_REASSIGNMENTS) |
                                     NEEDS_PART(PART_TOPIC_CONFIGS) | NEEDS_PART(PART_BROKER_CONFIGS)},
    [FINDING_MIN_ISR_LOWERED] = {"min-isr-lowered", NOT_ENOUGH_REPLICAS,
                                 "A plan lowered a topic's min ISR, and it has not been put back.",
                                 NEEDS_ALL_PARTITIONS | NEEDS_JOURNAL | NEEDS_PART(PART_MIN_ISR)},
    [FINDING_REPLICATION_LOWERED] = {"replication-lowered", NOT_ENOUGH_REPLICAS,
                                     "An evacuation dropped replicas that it could not replace.",
                                     NEEDS_ALL_PARTITIONS | NEEDS_JOURNAL},
    [FINDING_MIN_ISR_EQUALS_RF] = {"min-isr-equals-rf", NOT_ENOUGH_REPLICAS,
                                   "The loss of any one replica blocks a topic's writes.",
                                   NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_MIN_ISR)},
    [FINDING_UNCLEAN_ELECTION_ENABLED] = {"unclean-election-enabled", BROKER_LOSS,
                                          "Kafka may give up a topic's records without asking.",
                                          NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_TOPIC_CONFIGS)},
    [FINDING_SINGLE_RACK] = {"single-rack", BROKER_LOSS, "All of a partition's replicas share a rack.",
                             NEEDS_ALL_PARTITIONS},
    [FINDING_AUTO_CREATE_SINGLE_REPLICA] = {"auto-create-single-replica", NOT_ENOUGH_REPLICAS,
                                            "Topics that clients create by accident get one replica.",
                                            NEEDS_PART(PART_BROKER_CONFIGS)},
    [FINDING_FETCH_SIZE_MISMATCH] = {"fetch-size-mismatch", REPLICA_FETCHER,
                                     "Messages may be larger than replica.fetch.max.bytes.",
                                     NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_TOPIC_CONFIGS) |
                                         NEEDS_PART(PART_BROKER_CONFIGS)},
    [FINDING_LEADER_IMBALANCE] = {"leader-imbalance", BROKER_LOSS,
                                  "Preferred replicas are in sync, and do not lead.", NEEDS_ALL_PARTITIONS},
};

static void (*const checks[])(CheckContext *context) = {
    check_quorum,
    check_stale_metadata,
    check_brokers_down,
    check_brokers_unreachable,
    check_log_dirs,
    check_disks,
    check_offline,
    check_coordinators,
    check_last_leaders,
    check_groups,
    check_transactions,
    check_followers,
    check_flapping,
    check_fetch_sizes,
    check_under_min_isr,
    check_reassignments,
    check_throttles,
    check_leader_balance,
    check_min_isr_settings,
    check_unclean_settings,
    check_racks,
    check_auto_creation,
    check_min_isr_lowered,
    check_brokers_starting,
    check_node_ids,
    check_zookeeper,
    check_replication_lowered,
};

static int compare_findings(const void *a, const void *b)
{
    const Finding *first = a, *second = b;
    if (first->severity != second->severity)
        return COMPARE(second->severity, first->severity);
    return COMPARE(first->kind, second->kind);
}

Overview overview_of(Arena *arena, const Snapshot *snapshot)
{
    CheckContext context = check_take(snapshot, arena);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i](&context);
    LIST_SORT(context.findings, compare_findings);
    return (Overview){context.counts, context.loads, context.findings};
}

FindingList findings_of(const Snapshot *snapshot, Arena *arena)
{
    return overview_of(arena, snapshot).findings;
}

const Finding *findings_find(const FindingList *findings, const char *id)
{
    FOR_EACH (const Finding, finding, *findings)
        if (text_equal(finding->kind->id, id))
            return finding;
    return NULL;
}

const FindingKind *finding_kind(const char *id)
{
    for (size_t i = 0; i < FINDING_COUNT; i++)
        if (text_equal(finding_kinds[i].id, id))
            return &finding_kinds[i];
    return NULL;
}

const char *severity_name(Severity severity)
{
    static const char *const names[] = {
        [SEVERITY_ADVICE] = "advice",
        [SEVERITY_WARNING] = "warning",
        [SEVERITY_CRITICAL] = "critical",
    };
    return names[severity];
}

Role severity_role(Severity severity)
{
    static const Role roles[] = {
        [SEVERITY_ADVICE] = ROLE_TEXT,
        [SEVERITY_WARNING] = ROLE_WARNING,
        [SEVERITY_CRITICAL] = ROLE_CRITICAL,
    };
    return roles[severity];
}
