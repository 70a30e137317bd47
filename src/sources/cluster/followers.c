/* Sampling the followers for a few seconds, for a command that has no poller. */
#include "sources/cluster/collector.h"

#include "base/clock.h"
#include "model/followers.h"
#include "model/lag_history.h"

#define SAMPLE_GAP SECONDS(1)
#define LONGEST_WAIT SECONDS(40) /* a throttled follower's first step, and a rate from there */

static bool is_settled(const Snapshot *snapshot, const PartitionList *partitions, bool with_rates)
{
    Arena scratch = {0};
    LinkList links = links_of(&scratch, snapshot, partitions);
    bool settled = true;
    FOR_EACH (const Link, link, links) {
        const CatchUp *headway = &link->headway;
        if (headway->pace == PACE_UNKNOWN
                ? !headway->error
                : headway->pace == PACE_MOVING && with_rates && headway->lag != UNKNOWN)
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
        collector_read_replica_logs(collector, snapshot, partitions, COPY_ENDS | COPY_SIZES | COPY_EPOCHS);
        trails_extend(snapshot, &snapshot->past);
        int64_t left = until - clock_monotonic();
        if (left <= 0 || (!watch.duration && is_settled(snapshot, partitions, watch.with_rates)))
            break;
        clock_sleep(MIN_OF(left, SAMPLE_GAP));
    }
    return clock_monotonic() - began;
}
