/* The checks behind findings_of. One pass over the partitions makes a survey; each check then reads only the
 * few partitions and topics that the survey picked out. */
#pragma once

#include "describe/words.h"
#include "findings/findings.h"

typedef struct TopicShape {
    size_t least_replicas; /* of any of its partitions, moves aside; 0 if it has none */
    bool one_rack;         /* a partition has several replicas, all in one rack */
    bool unhealthy;        /* a partition is offline or under-replicated */
} TopicShape;

typedef struct Survey {
    const Snapshot *snapshot;
    Arena *arena;
    PartitionList offline, under_replicated, moving, misled;
    TopicShape *shapes; /* one for each of Snapshot.topics */
    BrokerLoads loads;
    Counts counts;
    FindingList findings;
} Survey;

Survey survey_take(const Snapshot *snapshot, Arena *arena);

/* Adds a finding. The pointer lasts until the next one is added. */
Finding *survey_report(Survey *survey, FindingId id, Severity severity, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Critical if reads or acks=all writes fail on any of these partitions, and otherwise a warning. */
Severity survey_severity(const Survey *survey, const PartitionList *partitions);
/* Gives a finding its partitions, and names the first few in its document. */
void survey_attach(const Survey *survey, Finding *finding, PartitionList partitions);

/* brokers.c */
void check_brokers_down(Survey *survey);
void check_brokers_starting(Survey *survey);
void check_brokers_unreachable(Survey *survey);
void check_log_dirs(Survey *survey);
void check_disks(Survey *survey);

/* offline.c */
void check_offline(Survey *survey);
void check_coordinators(Survey *survey);
void check_last_leaders(Survey *survey);
void check_groups(Survey *survey);

/* transactions.c */
void check_transactions(Survey *survey);

/* replication.c */
void check_followers(Survey *survey);
void check_under_min_isr(Survey *survey);

/* fetchers.c */
void check_flapping(Survey *survey);
void check_fetch_sizes(Survey *survey);

/* upkeep.c */
void check_reassignments(Survey *survey);
void check_throttles(Survey *survey);
void check_leader_balance(Survey *survey);

/* topics.c */
void check_min_isr_settings(Survey *survey);
void check_min_isr_lowered(Survey *survey);
void check_replication_lowered(Survey *survey);
void check_unclean_settings(Survey *survey);
void check_racks(Survey *survey);
void check_auto_creation(Survey *survey);

/* zookeeper.c */
void check_zookeeper(Survey *survey);

/* voters.c */
void check_quorum(Survey *survey);
void check_node_ids(Survey *survey);
void check_stale_metadata(Survey *survey);
