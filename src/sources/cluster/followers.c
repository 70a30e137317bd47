/* Sampling the followers for a few seconds, for a command that has no poller. */
#include "sources/cluster/collector.h"

#include "base/clock.h"
#include "model/catch_up.h"
#include "model/followers.h"
#include "model/lag_history.h"

#define SAMPLE_GAP SECONDS(1)
#define LONGEST_WAIT SECONDS(40) /* a throttled follower's first step, and a rate from there */

static bool is_settled(const Snapshot *snapshot, const PartitionList *partitions, bool with_rates)
{
    Arena scratch = {0};
    FollowerPairs pairs = follower_pairs_of(&scratch, snapshot, partitions);
    bool settled = true;
    FOR_EACH (const FollowerPair, pair, pairs) {
        const FollowerLag *progress = &pair->progress;
        if (progress->trend == TREND_UNKNOWN
                ? !progress->error
                : progress->trend == TREND_MOVING && with_rates && progress->lag != UNKNOWN)
            settled = false;
        if (progress->trend == TREND_CATCHING_UP && with_rates &&
            catch_up_needs_readings(snapshot, pair->follower))
            settled = false;
    }
    arena_free(&scratch);
    return settled;
}

int64_t collector_watch_followers(Collector *collector, Snapshot *snapshot, const PartitionList *partitions,
                                  Watch watch)
{
    int64_t began = clock_monotonic(), until = began + (watch.duration ? watch.duration : LONGEST_WAIT);
    while (partitions->count > 0) {
        collector_read_replica_logs(collector, snapshot, partitions, LOG_ENDS | LOG_SIZES | LOG_EPOCHS);
        lag_histories_extend(snapshot, &snapshot->past);
        int64_t left = until - clock_monotonic();
        if (left <= 0 || (!watch.duration && is_settled(snapshot, partitions, watch.with_rates)))
            break;
        clock_sleep(MIN_OF(left, SAMPLE_GAP));
    }
    return clock_monotonic() - began;
}
