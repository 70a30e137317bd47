#include "model/followers.h"

#include "base/clock.h"
#include "model/catch_up.h"
#include "model/lag_history.h"
#include "model/throttles.h"

/* A throttled follower gets its bytes in steps, about 11 s apart, so it is given longer for everything. */
typedef struct Patience {
    int64_t for_rate; /* between two steps, before a rate is taken from them */
    int64_t for_step; /* without a step, before it is called stuck */
    int64_t for_turn; /* the same, while its fetcher is seen to serve other partitions */
} Patience;

static const Patience unthrottled = {SECONDS(3), SECONDS(5), MINUTES(1)};
static const Patience throttled = {SECONDS(20), SECONDS(25), MINUTES(5)};

#define STALE_AFTER SECONDS(30)
#define CAUGHT_UP_PATIENCE MINUTES(1) /* on a large cluster, the ISR may be older than the logs */

static const FollowerLag no_lag = {
    .lag = UNKNOWN, .to_go = UNKNOWN, .still_for = UNKNOWN, .throttle = UNKNOWN};

bool follower_is_behind(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    return partition->leader != NO_NODE && id != partition->leader &&
           !ids_contain(partition_isr(partition), id) && snapshot_lists(snapshot, id) &&
           replica_state(snapshot, partition, id) == REPLICA_BEHIND;
}

bool follower_is_copying(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    return !partition_is_offline(snapshot, partition) &&
           (follower_is_behind(snapshot, partition, id) ||
            replica_state(snapshot, partition, id) == REPLICA_ADDING);
}

Range follower_range(const Partition *partition, int32_t follower)
{
    const ReplicaLog *log = partition_log(partition, follower),
                     *leader = partition_log(partition, partition->leader);
    if (!log || !leader || log->log_end == UNKNOWN || leader->log_end == UNKNOWN ||
        leader->log_start == UNKNOWN)
        return RANGE_UNKNOWN;
    if (log->log_end < leader->log_start)
        return RANGE_BEFORE;
    /* Records of the present epoch came from this leader, whose end was just read a moment earlier. */
    bool may_keep_up = log->last_epoch == UNKNOWN || log->last_epoch >= partition->leader_epoch;
    return log->log_end > leader->log_end && !may_keep_up ? RANGE_BEYOND : RANGE_WITHIN;
}

static int64_t lag_at(LagSample sample)
{
    return sample.leader_end == UNKNOWN ? UNKNOWN : MAX_OF(sample.leader_end - sample.end, 0);
}

static bool fetcher_is_busy(const Snapshot *snapshot, const LagHistory *history, int64_t within)
{
    FOR_EACH (const LagHistory, other, snapshot->past.lag_histories)
        if (other != history && other->follower == history->follower && other->leader == history->leader &&
            other->has_moved && history->last.at - other->moved.at < within)
            return true;
    return false;
}

static void take_gain(FollowerLag *progress)
{
    progress->trend = progress->gain > 0 ? TREND_CATCHING_UP : TREND_FALLING_BEHIND;
}

static void judge(FollowerLag *progress, const Snapshot *snapshot, const LagHistory *history,
                  const Patience *patience)
{
    int64_t still = progress->still_for = MAX_OF(history->last.at - history->moved.at, 0);
    int64_t span = history->moved.at - history->start.at;
    /* The two ends are not read at one instant, so a follower that moves can seem to be ahead. */
    bool caught_up =
        history->last.end == history->last.leader_end || (progress->lag == 0 && history->has_moved && !still);
    if (caught_up) {
        progress->trend = still < CAUGHT_UP_PATIENCE ? TREND_CAUGHT_UP : TREND_STUCK;
    } else if (still >= patience->for_turn ||
               (still >= patience->for_step && !fetcher_is_busy(snapshot, history, patience->for_step))) {
        progress->trend = TREND_STUCK;
    } else if (span >= patience->for_rate && lag_at(history->start) != UNKNOWN &&
               lag_at(history->moved) != UNKNOWN) {
        progress->gain = (double)(lag_at(history->start) - lag_at(history->moved)) * 1000 / (double)span;
        take_gain(progress);
    } else if (history->has_moved) {
        progress->trend = TREND_MOVING;
    }
}

static FollowerLag lag_and_trend(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    FollowerLag progress = no_lag;
    progress.throttle = throttle_on_follower(snapshot, partition, follower);
    const ReplicaLog *log = partition_log(partition, follower),
                     *leader = partition_log(partition, partition->leader);
    if (!log || log->log_end == UNKNOWN) {
        progress.error = log ? log->error : NULL;
        return progress;
    }
    progress.lag = lag_at((LagSample){.end = log->log_end, .leader_end = leader ? leader->log_end : UNKNOWN});
    const LagHistory *history = lag_history_find(snapshot, partition, follower);
    bool may_be_throttled =
        progress.throttle != UNKNOWN || throttle_may_be_hidden(snapshot, partition, follower);
    if (history && snapshot->at - history->last.at < STALE_AFTER)
        judge(&progress, snapshot, history, may_be_throttled ? &throttled : &unthrottled);
    return progress;
}

FollowerLag follower_lag(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    FollowerLag progress = lag_and_trend(snapshot, partition, follower);
    if (progress.trend == TREND_CATCHING_UP)
        progress.to_go = catch_up_time(snapshot, follower, partition->leader, partition);
    return progress;
}

/* A sum that stays unknown once a term is. */
static int64_t add_known(int64_t sum, int64_t term)
{
    return sum == UNKNOWN || term == UNKNOWN || __builtin_add_overflow(sum, term, &sum) ? UNKNOWN : sum;
}

static void add_sampled(FollowerPair *pair, const FollowerLag *part)
{
    FollowerLag *whole = &pair->progress;
    whole->lag = pair->sampled++ ? add_known(whole->lag, part->lag) : part->lag;
    whole->gain += part->gain;
    whole->throttle = whole->throttle != UNKNOWN ? whole->throttle : part->throttle;
    whole->error = whole->error ? whole->error : part->error;
    if (part->trend > whole->trend || (part->trend == whole->trend && part->still_for > whole->still_for))
        whole->still_for = part->still_for;
    whole->trend = MAX_OF(whole->trend, part->trend);
}

/* One stuck partition makes the pair stuck. Otherwise its partitions share a fetcher, so their gains add up.
 */
static void sum_up(Arena *arena, const Snapshot *snapshot, FollowerPair *pair)
{
    FollowerLag *whole = &pair->progress;
    bool all_caught_up = true;
    FOR_EACH (const Partition *, partition, pair->partitions) {
        if (!partition_log(*partition, pair->follower))
            continue;
        FollowerLag part = lag_and_trend(snapshot, *partition, pair->follower);
        add_sampled(pair, &part);
        all_caught_up = all_caught_up && part.trend == TREND_CAUGHT_UP;
        if (part.trend == TREND_STUCK)
            LIST_ADD(arena, pair->stuck, *partition);
    }
    if (pair->sampled == 0)
        whole->throttle = throttle_on_follower(snapshot, pair->partitions.items[0], pair->follower);
    if (whole->trend == TREND_CATCHING_UP || whole->trend == TREND_FALLING_BEHIND)
        take_gain(whole);
    else if (whole->trend == TREND_CAUGHT_UP && !all_caught_up)
        whole->trend = TREND_UNKNOWN;
    if (whole->trend == TREND_CATCHING_UP)
        whole->to_go = catch_up_time(snapshot, pair->follower, pair->leader, NULL);
}

typedef struct Laggard {
    int32_t follower;
    const Partition *partition;
} Laggard;

typedef LIST(Laggard) LaggardList;

static int compare_laggards(const void *a, const void *b)
{
    const Laggard *first = a, *second = b;
    if (first->follower != second->follower)
        return COMPARE(first->follower, second->follower);
    if (first->partition->leader != second->partition->leader)
        return COMPARE(first->partition->leader, second->partition->leader);
    if (first->partition->topic != second->partition->topic)
        return COMPARE(first->partition->topic, second->partition->topic);
    return COMPARE(first->partition->index, second->partition->index);
}

static void add_laggards(Arena *arena, LaggardList *laggards, const Snapshot *snapshot,
                         const Partition *partition)
{
    if (partition->isr_count >= partition->replica_count)
        return;
    FOR_EACH_ID (id, partition_replicas(partition))
        if (follower_is_behind(snapshot, partition, id) && !snapshot_lost(snapshot, partition->leader))
            LIST_ADD(arena, *laggards, (Laggard){id, partition});
}

FollowerPairs follower_pairs_of(Arena *arena, const Snapshot *snapshot, const PartitionList *among)
{
    Arena scratch = {0};
    LaggardList laggards = {0};
    for (size_t i = 0; i < (among ? among->count : snapshot->partitions.count); i++)
        add_laggards(&scratch, &laggards, snapshot, among ? among->items[i] : &snapshot->partitions.items[i]);
    LIST_SORT(laggards, compare_laggards);

    FollowerPairs pairs = {0};
    FollowerPair *pair = NULL;
    FOR_EACH (const Laggard, laggard, laggards) {
        int32_t leader = laggard->partition->leader;
        if (!pair || pair->follower != laggard->follower || pair->leader != leader)
            pair = LIST_ADD(arena, pairs, (FollowerPair){laggard->follower, leader, .progress = no_lag});
        LIST_ADD(arena, pair->partitions, laggard->partition);
    }
    arena_free(&scratch);
    FOR_EACH (FollowerPair, each, pairs)
        sum_up(arena, snapshot, each);
    return pairs;
}

FollowerPairs follower_pairs_of_broker(Arena *arena, const Snapshot *snapshot, int32_t broker)
{
    FollowerPairs all = follower_pairs_of(arena, snapshot, NULL), own = {0};
    FOR_EACH (const FollowerPair, pair, all)
        if (pair->follower == broker || pair->leader == broker)
            LIST_ADD(arena, own, *pair);
    return own;
}

static int compare_pairs(const void *a, const void *b)
{
    const FollowerPair *first = a, *second = b;
    if (first->progress.trend != second->progress.trend)
        return COMPARE(second->progress.trend, first->progress.trend);
    if (first->follower != second->follower)
        return COMPARE(first->follower, second->follower);
    return COMPARE(first->leader, second->leader);
}

FollowerPairs follower_pairs_worst_first(Arena *arena, const FollowerPairs *pairs)
{
    FollowerPairs sorted = {0};
    FOR_EACH (const FollowerPair, pair, *pairs)
        LIST_ADD(arena, sorted, *pair);
    LIST_SORT(sorted, compare_pairs);
    return sorted;
}

bool partitions_contain(const PartitionList *partitions, const Partition *wanted)
{
    FOR_EACH (const Partition *const, partition, *partitions)
        if (*partition == wanted)
            return true;
    return false;
}

PartitionList follower_pairs_sample(Arena *arena, const FollowerPairs *pairs)
{
    PartitionList sample = {0};
    for (size_t turn = 0; turn < FOLLOWERS_SAMPLED; turn++)
        FOR_EACH (const FollowerPair, pair, *pairs)
            if (sample.count < FOLLOWERS_SAMPLED && turn < pair->partitions.count &&
                !partitions_contain(&sample, pair->partitions.items[turn]))
                LIST_ADD(arena, sample, pair->partitions.items[turn]);
    return sample;
}

IdList followers_flapping(Arena *arena, const Snapshot *snapshot)
{
    IdList followers = {0};
    FOR_EACH (const Flap, flap, snapshot->past.flaps)
        if (flap->drops >= FLAPPING_DROPS)
            followers = ids_with(arena, followers, flap->follower);
    return ids_sorted(arena, followers);
}

const char *trend_name(LagTrend trend)
{
    static const char *const names[] = {
        [TREND_UNKNOWN] = NULL,
        [TREND_CAUGHT_UP] = "level",
        [TREND_MOVING] = "moving",
        [TREND_CATCHING_UP] = "catching-up",
        [TREND_FALLING_BEHIND] = "falling-behind",
        [TREND_STUCK] = "stuck",
    };
    return names[trend];
}
