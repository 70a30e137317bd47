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

/* A follower that has caught up and stays outside the ISR is stuck, so a long watch cannot end on the ISRs
 * that it began with. */
static void read_isrs_again(Collector *collector, Snapshot *snapshot, const PartitionList *partitions)
{
    Arena scratch = {0};
    StringList topics = {0};
    FOR_EACH (const Partition *, partition, *partitions)
        LIST_ADD(&scratch, topics, partition_topic(snapshot, *partition)->name);
    strings_sort_distinct(&topics);
    Snapshot *fresh = collector_scan(collector, (Scope){.topics = &topics}, NULL);
    for (size_t i = 0; fresh && i < partitions->count; i++) {
        const Partition *old = partitions->items[i];
        const Partition *now = snapshot_partition(fresh, partition_topic(snapshot, old)->name, old->index);
        if (now && now->leader == old->leader && ids_equal(partition_replicas(now), partition_replicas(old)))
            snapshot_set_replicas(snapshot, old, partition_replicas(old), partition_isr(now));
    }
    snapshot_release(fresh);
    arena_free(&scratch);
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
    int64_t took = clock_monotonic() - began;
    if (took > LONGEST_WAIT)
        read_isrs_again(collector, snapshot, partitions);
    return took;
}
