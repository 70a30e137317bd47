/* Every finding, in one row each: its constant, its check in checks/, and then the members of its
 * FindingKind. Causes stand before their symptoms: findings of one severity come in this order. */
#pragma once

#define FINDING_KINDS(X)                                                                                     \
    X(FINDING_ZOOKEEPER_DOWN, check_zookeeper_down, "zookeeper-down", "broker-loss",                         \
      "ZooKeeper does not answer the brokers, so nothing can change.", .needs = NEEDS_ZOOKEEPER)             \
    X(FINDING_QUORUM_NO_LEADER, check_quorum_no_leader, "quorum-no-leader", "quorum-epoch",                  \
      "The controllers have no leader, so nothing can change.", .needs = NEEDS_QUORUM_LEADER)                \
    X(FINDING_TWO_LEADERS, check_two_leaders, "two-leaders", "quorum-epoch",                                 \
      "Two controllers each claim to lead the quorum.", .needs = NEEDS_QUORUM_LEADER)                        \
    X(FINDING_ELECTION_CHURN, check_election_churn, "election-churn", "quorum-epoch",                        \
      "The quorum holds one election after another.", .needs = NEEDS_PART(PART_QUORUM) | NEEDS_WATCHING)     \
    X(FINDING_DUPLICATE_NODE_ID, check_duplicate_node_id, "duplicate-node-id", "quorum-epoch",               \
      "Two processes run with one node id.", .needs = NEEDS_QUORUM_LEADER)                                   \
    X(FINDING_STALE_METADATA, check_stale_metadata, "stale-metadata", "quorum-epoch",                        \
      "A running broker's metadata trails the cluster's.", .needs = NEEDS_METADATA | NEEDS_QUORUM_LEADER)    \
    /* It must be read before the advice to start a broker. */                                               \
    X(FINDING_EMPTY_LEADER_WAITING, check_empty_leader_waiting, "empty-leader-waiting", "broker-loss",       \
      "Kafka is about to elect a replica that will erase better ones.",                                      \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_SURVIVORS)                                                       \
    X(FINDING_BROKER_DOWN, check_broker_down, "broker-down", "broker-loss",                                  \
      "The cluster has lost a broker.", .needs = NEEDS_ALL_PARTITIONS, .explains_lag = true)                 \
    X(FINDING_BROKER_STARTING, check_broker_starting, "broker-starting", "broker-loss",                      \
      "A broker runs, and has not joined the cluster yet.", .needs = NEEDS_METADATA | NEEDS_STARTS)          \
    X(FINDING_LOG_DIR_OFFLINE, check_log_dir_offline, "log-dir-offline", "broker-loss",                      \
      "A running broker has lost a log directory.", .needs = NEEDS_METADATA | NEEDS_PART(PART_LOG_DIRS),     \
      .explains_lag = true)                                                                                  \
    X(FINDING_BROKER_UNREACHABLE, check_broker_unreachable, "broker-unreachable", "broker-loss",             \
      "The cluster lists a broker that does not answer from here.",                                          \
      .needs = NEEDS_METADATA | NEEDS_PART(PART_REACH))                                                      \
    X(FINDING_LEADER_ISOLATED, check_leader_isolated, "leader-isolated", "replica-fetcher",                  \
      "No follower keeps up with one leader.", .needs = NEEDS_ALL_PARTITIONS | NEEDS_LEADERS,                \
      .symptom = true, .explains_lag = true)                                                                 \
    X(FINDING_FOLLOWER_BEHIND, check_follower_behind, "follower-behind", "replica-fetcher",                  \
      "A running broker is outside the ISR.", .needs = NEEDS_ALL_PARTITIONS | NEEDS_LEADERS,                 \
      .symptom = true)                                                                                       \
    X(FINDING_ISR_FLAPPING, check_isr_flapping, "isr-flapping", "replica-fetcher",                           \
      "A running follower keeps leaving and rejoining an ISR.",                                              \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_WATCHING, .symptom = true, .explains_lag = true)                 \
    X(FINDING_PARTITIONS_OFFLINE, check_partitions_offline, "partitions-offline", "broker-loss",             \
      "Partitions have no leader: no reads or writes.", .needs = NEEDS_ALL_PARTITIONS)                       \
    X(FINDING_COORDINATOR_OFFLINE, check_coordinator_offline, "coordinator-offline", "broker-loss",          \
      "Some groups or transactions have no coordinator.", .needs = NEEDS_ALL_PARTITIONS)                     \
    X(FINDING_GROUP_PAST_TRUNCATION, check_group_past_truncation, "group-past-cut", "broker-loss",           \
      "A group's committed offset is past a log's truncation point.",                                        \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_LEADERS | NEEDS_PART(PART_GROUPS))                               \
    X(FINDING_TRANSACTION_HANGING, check_transaction_hanging, "transaction-hanging", "broker-loss",          \
      "An unclean election has left a transaction open for ever.",                                           \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_JOURNAL | NEEDS_TRANSACTIONS)                                    \
    X(FINDING_RF_BELOW_MIN_ISR, check_rf_below_min_isr, "rf-below-min-isr", "not-enough-replicas",           \
      "A topic has fewer replicas than its min ISR.",                                                        \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_MIN_ISR))                                              \
    X(FINDING_UNDER_MIN_ISR, check_under_min_isr, "under-min-isr", "not-enough-replicas",                    \
      "Too few replicas are in sync: acks=all writes fail.",                                                 \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_LEADERS | NEEDS_PART(PART_MIN_ISR), .symptom = true)             \
    X(FINDING_VOTER_DISK_REPLACED, check_voter_disk_replaced, "voter-disk-replaced", "quorum-epoch",         \
      "A controller runs on a new disk, and has no vote.", .needs = NEEDS_QUORUM_LEADER)                     \
    X(FINDING_VOTER_DOWN, check_voter_down, "voter-down", "quorum-epoch",                                    \
      "A controller has left the quorum.", .needs = NEEDS_QUORUM_LEADER)                                     \
    X(FINDING_VOTER_BEHIND, check_voter_behind, "voter-behind", "quorum-epoch",                              \
      "A running controller trails the leader's epoch or log.", .needs = NEEDS_QUORUM_LEADER)                \
    X(FINDING_DISK_FILLING, check_disk_filling, "disk-filling", "broker-loss",                               \
      "A broker's volume is at least 75% full.", .needs = NEEDS_METADATA | NEEDS_PART(PART_LOG_DIRS))        \
    X(FINDING_MOVE_STALLED, check_move_stalled, "move-stalled", "broker-loss",                               \
      "A reassignment cannot finish.", .needs = NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_REASSIGNMENTS))       \
    X(FINDING_ORPHAN_THROTTLE, check_orphan_throttle, "orphan-throttle", "broker-loss",                      \
      "A replication throttle belongs to no reassignment.",                                                  \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_REASSIGNMENTS) | NEEDS_PART(PART_TOPIC_CONFIGS) |      \
               NEEDS_PART(PART_BROKER_CONFIGS))                                                              \
    X(FINDING_MIN_ISR_LOWERED, check_min_isr_lowered, "min-isr-lowered", "not-enough-replicas",              \
      "A plan lowered a topic's min ISR, and it is still to revert.",                                        \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_JOURNAL | NEEDS_PART(PART_MIN_ISR))                              \
    X(FINDING_REPLICATION_LOWERED, check_replication_lowered, "replication-lowered", "not-enough-replicas",  \
      "An evacuation dropped replicas that it could not replace.",                                           \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_JOURNAL)                                                         \
    X(FINDING_MIN_ISR_EQUALS_RF, check_min_isr_equals_rf, "min-isr-equals-rf", "not-enough-replicas",        \
      "The loss of any one replica blocks a topic's writes.",                                                \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_MIN_ISR))                                              \
    X(FINDING_UNCLEAN_ELECTION_ENABLED, check_unclean_election_enabled, "unclean-election-enabled",          \
      "broker-loss", "Kafka may give up a topic's records without asking.",                                  \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_TOPIC_CONFIGS))                                        \
    X(FINDING_SINGLE_RACK, check_single_rack, "single-rack", "broker-loss",                                  \
      "All of a partition's replicas share a rack.", .needs = NEEDS_ALL_PARTITIONS)                          \
    X(FINDING_AUTO_CREATE_SINGLE_REPLICA, check_auto_create_single_replica, "auto-create-single-replica",    \
      "not-enough-replicas", "Topics that clients create by accident get one replica.",                      \
      .needs = NEEDS_PART(PART_BROKER_CONFIGS))                                                              \
    X(FINDING_FETCH_SIZE_MISMATCH, check_fetch_size_mismatch, "fetch-size-mismatch", "replica-fetcher",      \
      "Messages may be larger than replica.fetch.max.bytes.",                                                \
      .needs = NEEDS_ALL_PARTITIONS | NEEDS_PART(PART_TOPIC_CONFIGS) | NEEDS_PART(PART_BROKER_CONFIGS))      \
    X(FINDING_LEADER_IMBALANCE, check_leader_imbalance, "leader-imbalance", "broker-loss",                   \
      "Preferred replicas are in sync, and do not lead.", .needs = NEEDS_ALL_PARTITIONS)
