/* How the partitions, the brokers and the quorum of a snapshot are doing. Pure functions of an indexed
 * snapshot; what they return lives in the arena that they are given, and may point into the snapshot. */
#pragma once

#include "model/snapshot.h"

/* Partitions */

/* In rising order of harm. */
typedef enum Health {
    HEALTH_OK,
    HEALTH_UNDER_REPLICATED,
    HEALTH_UNDER_MIN_ISR,
    HEALTH_OFFLINE,
} Health;

/* These overlap, except that an offline partition has no other. Without a known min ISR, it has neither of
 * those flags. */
typedef enum Flag {
    FLAG_OFFLINE = 1 << 0,
    FLAG_UNDER_MIN_ISR = 1 << 1,
    FLAG_UNDER_REPLICATED = 1 << 2,
    FLAG_AT_MIN_ISR = 1 << 3,
} Flag;

typedef enum ReplicaState {
    REPLICA_IN_SYNC,
    REPLICA_BEHIND,     /* outside the ISR, on a broker that is not known to be down */
    REPLICA_DOWN,       /* on a broker that is down, even if the ISR still names it */
    REPLICA_FAILED_DIR, /* its broker runs, and its log directory is offline */
    REPLICA_ADDING,     /* a reassignment is still copying it */
    REPLICA_OBSERVER,
} ReplicaState;

unsigned partition_flags(const Snapshot *snapshot, const Partition *partition);
Health partition_health(const Snapshot *snapshot, const Partition *partition);
bool partition_is_offline(const Snapshot *snapshot, const Partition *partition);
/* How many replicas should be in sync: all but the observers and those being added. */
size_t partition_wanted_isr(const Partition *partition);
/* How many are: none of an offline partition, whose ISR may keep a dead member. */
size_t partition_in_sync(const Snapshot *snapshot, const Partition *partition);
/* Whether a preferred election would move its leader now. */
bool partition_can_prefer(const Snapshot *snapshot, const Partition *partition);
/* Whether Kafka itself may elect a replica that is out of sync. */
bool topic_elects_uncleanly(const Topic *topic);
/* Whether groups or transactions depend on it. */
bool topic_coordinates(const Topic *topic);
/* The dead brokers that could lead an offline partition with no loss. Empty if it has a leader. */
IdList partition_awaits(Arena *arena, const Snapshot *snapshot, const Partition *partition);
bool partition_awaits_broker(const Snapshot *snapshot, const Partition *partition, int32_t broker);
ReplicaState replica_state(const Snapshot *snapshot, const Partition *partition, int32_t broker);
/* NULL if the partition is gone, or its topic has been created again. */
const Partition *truncated_partition(const Snapshot *snapshot, const Truncation *truncation);

/* The two counts against min ISR are UNKNOWN if it is known for no topic. All are, without a scan. */
Counts counts_of(const Snapshot *snapshot);
/* The steps of counts_of, for whoever passes over the partitions anyway, or counts them as they would be. */
Counts counts_empty(const Snapshot *snapshot);

/* Led by its first replica, with all in sync. Nearly all are like this, and need no closer check. */
static inline bool partition_is_unremarkable(const Snapshot *snapshot, const Partition *partition)
{
    return !partition->detail && partition->replica_count > 0 && partition->leader != NO_NODE &&
           partition->isr_count == partition->replica_count && partition->leader == partition->ids[0] &&
           !snapshot_lost(snapshot, partition->leader) && !snapshot->quorum.leaderless;
}

static inline unsigned flags_when_led(size_t in_sync, size_t wanted, int32_t min_isr)
{
    unsigned flags = in_sync < wanted ? FLAG_UNDER_REPLICATED : 0;
    if ((int64_t)in_sync < min_isr)
        flags |= FLAG_UNDER_MIN_ISR;
    if ((int64_t)in_sync == min_isr)
        flags |= FLAG_AT_MIN_ISR;
    return flags;
}

static inline void counts_add(Counts *counts, unsigned flags)
{
    counts->partitions++;
    counts->offline += (flags & FLAG_OFFLINE) != 0;
    counts->under_replicated += (flags & FLAG_UNDER_REPLICATED) != 0;
    counts->under_min_isr += (flags & FLAG_UNDER_MIN_ISR) != 0;
    counts->at_min_isr += (flags & FLAG_AT_MIN_ISR) != 0;
}

/* Worst first, then by topic and index; the healthy ones too if `all`. */
PartitionList partitions_worst_first(Arena *arena, const Snapshot *snapshot, bool all);

/* False when partitions may be missing or out of date; view_gaps then has at least one reason. */
bool view_is_complete(const Snapshot *snapshot);
StringList view_gaps(Arena *arena, const Snapshot *snapshot);
/* Why a snapshot with no findings still cannot vouch for the cluster, or NULL. */
const char *view_doubt(Arena *arena, const Snapshot *snapshot);
/* When the cluster was like this. UNKNOWN for saved text, whose `at` is only when it was read. */
int64_t view_time(const Snapshot *snapshot);

/* Brokers */

size_t brokers_in(const Snapshot *snapshot, BrokerState state);
typedef struct BrokerLoad {
    const Broker *broker;
    int64_t replicas, leaders;
    int64_t out_of_sync; /* partitions with a leader whose ISR lacks it, reassignments aside */
    int64_t awaited_by;  /* offline partitions that await it */
    /* Of a broker that is down: what its return alone gives back, once it has caught up. */
    int64_t restores_offline, restores_min_isr;
    bool awaited_by_internal; /* by a partition that groups or transactions depend on */
    bool start_loses;         /* Kafka would elect it, though it holds less than another replica */
    int disk_percent;         /* of its fullest volume, or UNKNOWN */
} BrokerLoad;

typedef LIST(BrokerLoad) BrokerLoads;

/* One for each of Snapshot.brokers, in the same order. One pass over the partitions. */
BrokerLoads broker_loads(Arena *arena, const Snapshot *snapshot);
/* Its steps, for whoever passes over the topics anyway. */
BrokerLoads broker_loads_empty(Arena *arena, const Snapshot *snapshot);
void broker_loads_add(const BrokerLoads *loads, const Snapshot *snapshot, const Topic *topic);
/* The brokers that are down, or that look so in pasted text; the one to bring back first is in front. */
IdList brokers_return_order(Arena *arena, const BrokerLoads *loads);
/* How full its volume is, or UNKNOWN. */
int log_dir_percent(const LogDir *dir);

/* The quorum */

typedef enum QuorumState {
    QUORUM_UNKNOWN, /* on ZooKeeper too */
    QUORUM_HEALTHY,
    QUORUM_DEGRADED,
    QUORUM_NO_LEADER,
} QuorumState;

typedef enum VoterVerdict {
    VOTER_UNKNOWN,
    VOTER_LEADER,
    VOTER_FOLLOWER,
    VOTER_BEHIND,     /* it runs, and its epoch or its log trails the leader's */
    VOTER_DOWN,       /* it has stopped fetching; or, with no leader to say so, it does not answer */
    VOTER_LEADERLESS, /* it answers, in a quorum that has no leader */
} VoterVerdict;

QuorumState quorum_state(const Snapshot *snapshot);
/* For a voter or an observer. */
VoterVerdict voter_verdict(const Quorum *quorum, const QuorumNode *node);
/* Whether it gives no answer from here, and the network is not the likely reason. */
bool voter_is_silent(const Quorum *quorum, const QuorumNode *node);
/* NULL if it is not a voter. */
const QuorumNode *quorum_voter(const Quorum *quorum, int32_t id);
size_t quorum_majority(const Quorum *quorum);

/* Names, as they stand in the JSON */

const char *health_name(Health health);             /* offline, under-min-isr, under-replicated, ok */
const char *replica_state_name(ReplicaState state); /* in sync, out of sync, down, ... */
const char *broker_state_name(BrokerState state);   /* up, down, unreachable, unknown */
const char *quorum_state_name(QuorumState state);   /* healthy, degraded, no-leader, unknown */
const char *voter_verdict_name(VoterVerdict verdict);
const char *cluster_mode_name(ClusterMode mode); /* kraft, zookeeper, or NULL */
