/* Replication throttles: those that no running reassignment accounts for, and those that slow a follower. */
#pragma once

#include "model/snapshot.h"

#define LEADER_THROTTLED_REPLICAS "leader.replication.throttled.replicas"
#define FOLLOWER_THROTTLED_REPLICAS "follower.replication.throttled.replicas"
#define LEADER_THROTTLED_RATE "leader.replication.throttled.rate"
#define FOLLOWER_THROTTLED_RATE "follower.replication.throttled.rate"

typedef struct Throttle {
    ConfigScope scope;
    const char *name; /* the topic, or the broker's id in decimal */
    const char *key, *value;
    const PendingRevert *revert; /* if a plan in this journal set it; else NULL */
    bool out_of_reach;           /* its broker is down, so that only the journal shows it */
} Throttle;

typedef LIST(Throttle) ThrottleList;

/* Whether a config is one of the four above. */
bool throttle_is_key(ConfigScope scope, const char *key);
/* The lists of topics that have no reassignment, and the rates of brokers that have no part in one, but for
 * those of a plan that is running. Empty if the running reassignments are not known. */
ThrottleList orphan_throttles(Arena *arena, const Snapshot *snapshot);

/* The lowest rate, in bytes a second, that holds back a follower's fetches for a partition, at its own end
 * or at the leader's. UNKNOWN if none is seen to. */
int64_t throttle_on_follower(const Snapshot *snapshot, const Partition *partition, int32_t follower);
/* Whether the configs that would show such a rate were not all read. */
bool throttle_may_be_hidden(const Snapshot *snapshot, const Partition *partition, int32_t follower);
