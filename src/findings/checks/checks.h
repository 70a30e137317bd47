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

typedef struct CheckContext {
    const Snapshot *snapshot;
    Arena *arena;
    PartitionList offline, under_replicated, moving, misled;
    TopicShape *shapes; /* one for each of Snapshot.topics */
    BrokerLoads loads;
    Counts counts;
    FindingList findings;
} CheckContext;

CheckContext check_take(const Snapshot *snapshot, Arena *arena);

/* Adds a finding. The pointer lasts until the next one is added. */
Finding *check_report(CheckContext *context, FindingId id, Severity severity, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Critical if reads or acks=all writes fail on any of these partitions, and otherwise a warning. */
Severity check_severity(const CheckContext *context, const PartitionList *partitions);
/* Gives a finding its partitions, and names the first few in its document. */
void check_attach(const CheckContext *context, Finding *finding, PartitionList partitions);

/* brokers.c */
void check_brokers_down(CheckContext *context);
void check_brokers_starting(CheckContext *context);
void check_brokers_unreachable(CheckContext *context);
void check_log_dirs(CheckContext *context);
void check_disks(CheckContext *context);

/* offline.c */
void check_offline(CheckContext *context);
void check_coordinators(CheckContext *context);
void check_last_leaders(CheckContext *context);
void check_groups(CheckContext *context);

/* transactions.c */
void check_transactions(CheckContext *context);

/* replication.c */
void check_followers(CheckContext *context);
void check_under_min_isr(CheckContext *context);

/* fetchers.c */
void check_flapping(CheckContext *context);
void check_fetch_sizes(CheckContext *context);

/* upkeep.c */
void check_reassignments(CheckContext *context);
void check_throttles(CheckContext *context);
void check_leader_balance(CheckContext *context);

/* topics.c */
void check_min_isr_settings(CheckContext *context);
void check_min_isr_lowered(CheckContext *context);
void check_replication_lowered(CheckContext *context);
void check_unclean_settings(CheckContext *context);
void check_racks(CheckContext *context);
void check_auto_creation(CheckContext *context);

/* zookeeper.c */
void check_zookeeper(CheckContext *context);

/* voters.c */
void check_quorum(CheckContext *context);
void check_node_ids(CheckContext *context);
void check_stale_metadata(CheckContext *context);
