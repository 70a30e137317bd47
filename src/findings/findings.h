/* What is wrong, and why: one finding for each cause, however many partitions it touches. */
#pragma once

#include "base/doc.h"
#include "findings/evidence.h"
#include "model/health.h"

/* In rising order. */
typedef enum Severity {
    SEVERITY_ADVICE,
    SEVERITY_WARNING,
    SEVERITY_CRITICAL,
} Severity;

/* Causes stand before their symptoms: findings of one severity come in this order. */
typedef enum FindingId {
    FINDING_ZOOKEEPER_DOWN,
    FINDING_QUORUM_NO_LEADER,
    FINDING_TWO_LEADERS,
    FINDING_ELECTION_CHURN,
    FINDING_DUPLICATE_NODE_ID,
    FINDING_STALE_METADATA,
    FINDING_EMPTY_LEADER_WAITING, /* it must be read before the advice to start a broker */
    FINDING_BROKER_DOWN,
    FINDING_BROKER_STARTING,
    FINDING_LOG_DIR_OFFLINE,
    FINDING_BROKER_UNREACHABLE,
    FINDING_LEADER_ISOLATED,
    FINDING_FOLLOWER_BEHIND,
    FINDING_ISR_FLAPPING,
    FINDING_PARTITIONS_OFFLINE,
    FINDING_COORDINATOR_OFFLINE,
    FINDING_GROUP_PAST_TRUNCATION,
    FINDING_TRANSACTION_HANGING,
    FINDING_RF_BELOW_MIN_ISR,
    FINDING_UNDER_MIN_ISR,
    FINDING_VOTER_DISK_REPLACED,
    FINDING_VOTER_DOWN,
    FINDING_VOTER_BEHIND,
    FINDING_DISK_FILLING,
    FINDING_MOVE_STALLED,
    FINDING_ORPHAN_THROTTLE,
    FINDING_MIN_ISR_LOWERED,
    FINDING_REPLICATION_LOWERED,
    FINDING_MIN_ISR_EQUALS_RF,
    FINDING_UNCLEAN_ELECTION_ENABLED,
    FINDING_SINGLE_RACK,
    FINDING_AUTO_CREATE_SINGLE_REPLICA,
    FINDING_FETCH_SIZE_MISMATCH,
    FINDING_LEADER_IMBALANCE,
    FINDING_COUNT,
} FindingId;

typedef struct FindingKind {
    const char *id;      /* "broker-down" */
    const char *runbook; /* "broker-loss" */
    const char *meaning; /* one line, for the manual */
    unsigned needs;      /* to have been checked: the NEEDS_ bits of evidence.h, and never none */
} FindingKind;

/* Indexed by FindingId. */
extern const FindingKind finding_kinds[FINDING_COUNT];

typedef struct Finding {
    const FindingKind *kind;
    Severity severity;
    const char *summary;      /* one line of about 70 columns; like the Doc, not yet gated */
    IdList brokers;           /* or voters. For broker-down, the one to bring back first is in front */
    PartitionList partitions; /* those it touches; advice about settings names topics instead */
    StringList topics;
    Doc doc; /* the evidence, then what to do; it does not repeat the summary */
} Finding;

typedef LIST(Finding) FindingList;

/* The findings, with the sums that were needed for them. */
typedef struct Overview {
    Counts counts;
    BrokerLoads loads;
    FindingList findings;
} Overview;

Overview overview_of(Arena *arena, const Snapshot *snapshot);
/* Worst first. They live in the arena and point into the snapshot. Linear in the partitions. */
FindingList findings_of(const Snapshot *snapshot, Arena *arena);
/* The first with this id, or NULL. */
const Finding *findings_find(const FindingList *findings, const char *id);
/* NULL if no finding has this id. */
const FindingKind *finding_kind(const char *id);

const char *severity_name(Severity severity); /* critical, warning, advice */
Role severity_role(Severity severity);
