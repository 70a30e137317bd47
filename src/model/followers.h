/* Whether the followers outside the ISR are getting anywhere. Pure functions of a snapshot and its lag
 * histories. */
#pragma once

#include "model/health.h"

enum {
    FOLLOWERS_SAMPLED = 200, /* the most partitions whose logs are read to find out */
    FLAPPING_DROPS = 3,
};

typedef enum LagTrend {
    TREND_UNKNOWN,
    TREND_CAUGHT_UP, /* it has all that the leader has, and is not back in the ISR yet */
    TREND_MOVING,    /* its log grows; whether it gains on the leader does not show yet */
    TREND_CATCHING_UP,
    TREND_FALLING_BEHIND, /* its log grows, and no faster than the leader's */
    TREND_STUCK,
} LagTrend;

/* Of one replica, or of all that one broker fetches from another. Any number can be UNKNOWN. */
typedef struct FollowerLag {
    LagTrend trend;
    int64_t lag;       /* offsets */
    int64_t to_go;     /* milliseconds, if it is catching up and model/catch_up.h can tell */
    int64_t still_for; /* milliseconds for which its log end has been seen not to move */
    double gain;       /* offsets a second by which the lag shrinks, if it is catching up or falling behind */
    int64_t throttle;  /* the lowest rate, in bytes a second, that applies to it; UNKNOWN too if none does */
    const char *error; /* why its log could not be read */
} FollowerLag;

/* A running follower, and a leader that it is out of sync with. */
typedef struct FollowerPair {
    int32_t follower, leader;
    PartitionList partitions;
    PartitionList stuck;
    size_t sampled;       /* how many of the partitions have been read */
    FollowerLag progress; /* over those */
} FollowerPair;

typedef LIST(FollowerPair) FollowerPairs;

/* Where a follower's log ends, against the leader's log. */
typedef enum Range {
    RANGE_UNKNOWN,
    RANGE_WITHIN,
    RANGE_BEFORE, /* retention has deleted what it would fetch next */
    RANGE_BEYOND,
} Range;

/* Whether a replica's broker runs and its disk works, and it is still outside the ISR of a leader. */
bool follower_is_behind(const Snapshot *snapshot, const Partition *partition, int32_t id);
/* The same, or it is one that a reassignment adds. follower_lag is for these. */
bool follower_is_copying(const Snapshot *snapshot, const Partition *partition, int32_t id);
Range follower_range(const Partition *partition, int32_t follower);
FollowerLag follower_lag(const Snapshot *snapshot, const Partition *partition, int32_t follower);

/* By follower, then leader. `among` is NULL for all partitions. */
FollowerPairs follower_pairs_of(Arena *arena, const Snapshot *snapshot, const PartitionList *among);
/* Those in which a broker is the follower or the leader. */
FollowerPairs follower_pairs_of_broker(Arena *arena, const Snapshot *snapshot, int32_t broker);
FollowerPairs follower_pairs_worst_first(Arena *arena, const FollowerPairs *pairs);
/* Linear, so only for short lists. */
bool partitions_contain(const PartitionList *partitions, const Partition *wanted);
/* At most FOLLOWERS_SAMPLED of their partitions, taken from each pair in turn. */
PartitionList follower_pairs_sample(Arena *arena, const FollowerPairs *pairs);

/* The followers that have dropped out of one ISR at least FLAPPING_DROPS times. */
IdList followers_flapping(Arena *arena, const Snapshot *snapshot);

static inline bool trend_moves(LagTrend trend)
{
    return trend == TREND_MOVING || trend == TREND_CATCHING_UP || trend == TREND_FALLING_BEHIND;
}

/* As in the JSON: level, moving, catching-up, falling-behind, stuck; NULL if it is unknown. */
const char *trend_name(LagTrend trend);
