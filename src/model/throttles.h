/* Replication throttles that no running move accounts for. */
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
    const Debt *debt;  /* if a plan of ours set it; else NULL */
    bool out_of_reach; /* its broker is down, so that only the journal shows it */
} Throttle;

typedef LIST(Throttle) ThrottleList;

/* Whether a setting is one of the four above. */
bool throttle_is_key(ConfigScope scope, const char *key);
/* The lists of topics that have no move, and the rates of brokers that have no part in one. Empty if the
 * running moves are not known. */
ThrottleList orphan_throttles(Arena *arena, const Snapshot *snapshot);
