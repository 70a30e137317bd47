/* Replicas beside their leader, in words. Each appends to `doc`, with no heading. */
#pragma once

#include "base/doc.h"
#include "model/broker_settings.h"
#include "model/followers.h"

/* "catching up, about 40 s to go" */
const char *words_follower_lag(Arena *arena, const FollowerLag *progress);
/* "leader", or its replica_state_name. */
const char *words_replica_state(const Snapshot *snapshot, const Partition *partition, int32_t id);
/* All unknown if that replica was not asked. */
ReplicaLog log_or_unknown(const Partition *partition, int32_t broker);

/* A row for each replica of a partition, then how each that is out of sync is doing. */
void describe_replicas(Doc *doc, const Snapshot *snapshot, const Partition *partition);
/* One sentence: follower, leader, partitions and trend. */
void describe_follower_pair(Doc *doc, const Snapshot *snapshot, const FollowerPair *pair);
/* The first `most` sampled partitions of a pair, the stuck ones first, with both logs side by side. */
void describe_pair_logs(Doc *doc, const Snapshot *snapshot, const FollowerPair *pair, size_t most);
/* Both of these for the first few pairs, the worst first. With `rows` 0, only the sentences. */
void describe_follower_pairs(Doc *doc, const Snapshot *snapshot, const FollowerPairs *pairs, size_t rows);

/* Says so if nothing differs, and names the brokers that were left out. */
void describe_comparison(Doc *doc, const Comparison *comparison);
/* What these brokers advertise, and the listener configs in which they differ. */
void describe_listeners(Doc *doc, const Snapshot *snapshot, IdList brokers);
