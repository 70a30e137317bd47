/* A follower's fetchers share its throttle, its link and its disks, and what one partition no longer needs
 * goes to the others. So only the follower's total falls at a steady rate, and that is what is measured. */
#include "model/catch_up.h"

#include "base/clock.h"
#include "model/backlog.h"
#include "model/followers.h"
#include "model/throttles.h"

#define SHORTEST_SPAN SECONDS(3)
#define SHORTEST_SPAN_IN_BURSTS SECONDS(20)
#define READINGS_FOR_A_TREND 12 /* which cover either span */
#define STALE_AFTER SECONDS(30)
#define PARTITIONS_IN_A_FETCH 10 /* by default, each gets 1 MB of its 10 MB */

/* Offsets are converted to bytes, since two logs' sizes also differ by what retention has yet to delete. */
static int64_t bytes_behind(const Partition *partition, int32_t follower)
{
    const ReplicaLog *log = partition_log(partition, follower),
                     *leader = partition_log(partition, partition->leader);
    if (!log || !leader || log->log_end < 0 || leader->log_end < 0 || leader->log_start < 0)
        return UNKNOWN;
    int64_t lag = leader->log_end - MAX_OF(log->log_end, leader->log_start);
    if (lag <= 0)
        return 0;
    if (leader->size < 0)
        return UNKNOWN;
    double share = (double)lag / (double)(leader->log_end - leader->log_start);
    return (int64_t)MIN_OF(share * (double)leader->size, 0x1p62);
}

static const CatchUp *catch_up_of(const Past *past, int32_t follower)
{
    FOR_EACH (const CatchUp, catch_up, past->catch_ups)
        if (catch_up->follower == follower)
            return catch_up;
    return NULL;
}

static int64_t lower_throttle(int64_t a, int64_t b)
{
    return a == UNKNOWN || (b != UNKNOWN && b < a) ? b : a;
}

/* Reading */

typedef struct Tally {
    Backlog backlog;
    bool incomplete, throttle_hidden;
    int64_t throttle;
} Tally;

static void tally_replica(Tally *tally, const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    int64_t bytes = bytes_behind(partition, id);
    tally->incomplete |=
        bytes == UNKNOWN || __builtin_add_overflow(tally->backlog.bytes, bytes, &tally->backlog.bytes);
    if (tally->incomplete)
        return;
    tally->backlog.at = MAX_OF(tally->backlog.at, partition_log(partition, id)->read_at);
    tally->throttle = lower_throttle(tally->throttle, throttle_on_follower(snapshot, partition, id));
    tally->throttle_hidden |= throttle_may_be_hidden(snapshot, partition, id);
}

static void extend(Snapshot *snapshot, const CatchUp *old, int32_t follower, const Tally *tally)
{
    CatchUp catch_up = {follower, tally->throttle,
                        .in_bursts = tally->throttle != UNKNOWN || tally->throttle_hidden};
    if (old && old->throttle == tally->throttle)
        FOR_EACH (const Backlog, reading, old->readings)
            LIST_ADD(&snapshot->arena, catch_up.readings, *reading);
    backlog_add(&snapshot->arena, &catch_up.readings, tally->backlog);
    LIST_ADD(&snapshot->arena, snapshot->past.catch_ups, catch_up);
}

void catch_ups_extend(Snapshot *snapshot, const Past *before)
{
    Past earlier = *before;
    snapshot->past.catch_ups = (CatchUps){0};
    if (snapshot->past.lag_histories.count == 0)
        return;

    Arena scratch = {0};
    Tally *tallies = ARENA_ARRAY(&scratch, Tally, snapshot->brokers.count);
    for (size_t i = 0; i < snapshot->brokers.count; i++)
        tallies[i].throttle = UNKNOWN;
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        if (partition->isr_count >= partition->replica_count)
            continue;
        FOR_EACH_ID (id, partition_replicas(partition))
            if (snapshot_lists(snapshot, id) && follower_is_copying(snapshot, partition, id))
                tally_replica(&tallies[snapshot_broker_place(snapshot, id)], snapshot, partition, id);
    }
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        int32_t id = snapshot->brokers.items[i].id;
        if (!tallies[i].incomplete && tallies[i].backlog.at > 0)
            extend(snapshot, catch_up_of(&earlier, id), id, &tallies[i]);
    }
    arena_free(&scratch);
}

/* Estimating */

/* What a follower has still to fetch of one partition, or from one leader. */
typedef struct Fetch {
    int32_t leader;
    const Partition *partition;
    double bytes;
    size_t partitions; /* of a leader */
} Fetch;

typedef LIST(Fetch) Fetches;

typedef struct CatchUpModel {
    Arena arena;
    const Snapshot *snapshot;
    int32_t follower;
    BacklogTrend trend;
    Fetches partitions, leaders;
    double bytes;
} CatchUpModel;

static void add_fetch(CatchUpModel *model, Fetch fetch)
{
    LIST_ADD(&model->arena, model->partitions, fetch);
    model->bytes += fetch.bytes;
    FOR_EACH (Fetch, same, model->leaders) {
        if (same->leader == fetch.leader) {
            same->bytes += fetch.bytes;
            same->partitions++;
            return;
        }
    }
    LIST_ADD(&model->arena, model->leaders, fetch);
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const Fetch *)b)->bytes, ((const Fetch *)a)->bytes);
}

/* False if the follower has no trend. Otherwise the caller frees the model's arena. */
static bool model_open(CatchUpModel *model, const Snapshot *snapshot, int32_t follower)
{
    *model = (CatchUpModel){.snapshot = snapshot, .follower = follower};
    const CatchUp *catch_up = catch_up_of(&snapshot->past, follower);
    if (!catch_up ||
        !backlog_trend(&catch_up->readings, catch_up->in_bursts ? SHORTEST_SPAN_IN_BURSTS : SHORTEST_SPAN,
                       &model->trend) ||
        catch_up->readings.items[catch_up->readings.count - 1].at <= snapshot->at - STALE_AFTER)
        return false;
    FOR_EACH (const LagHistory, history, snapshot->past.lag_histories) {
        const Partition *partition = history->follower == follower
                                         ? snapshot_partition(snapshot, history->topic, history->partition)
                                         : NULL;
        int64_t bytes = partition && follower_is_copying(snapshot, partition, follower)
                            ? bytes_behind(partition, follower)
                            : 0;
        if (bytes > 0)
            add_fetch(model, (Fetch){partition->leader, partition, (double)bytes, 1});
    }
    LIST_SORT(model->partitions, largest_first);
    return true;
}

/* A time, and the trend whose errors apply to it. */
typedef struct Timing {
    double time;
    BacklogTrend trend;
} Timing;

/* A fetcher serves its partitions in turn. So by the time that one has got `each` bytes, so has every other
 * of that leader, unless it needed fewer.
 *
 * At best the follower keeps its rate to the end. At worst each fetcher only keeps its number of fetches a
 * second, and the last few partitions cannot fill them. A throttle that is in full use makes it the first;
 * otherwise nothing shows which it will be, and the gap between the two is an error. */
static Timing time_until(const CatchUpModel *model, int32_t leader, double each)
{
    double from_leader = 0, throttled = 0, largest = 0, beyond_a_fetch = 0;
    size_t partitions = 0;
    int64_t throttle = UNKNOWN;
    FOR_EACH (const Fetch, fetch, model->partitions) {
        if (fetch->leader != leader)
            continue;
        int64_t limit = throttle_on_follower(model->snapshot, fetch->partition, model->follower);
        double bytes = MIN_OF(fetch->bytes, each);
        from_leader += bytes;
        throttled += limit == UNKNOWN ? 0 : bytes;
        throttle = lower_throttle(throttle, limit);
        largest = MAX_OF(largest, bytes);
        beyond_a_fetch += ++partitions > PARTITIONS_IN_A_FETCH ? bytes : 0;
    }
    double from_all = 0, fetched_at_once = 0;
    FOR_EACH (const Fetch, fetch, model->leaders) {
        from_all += MIN_OF(fetch->bytes, from_leader);
        fetched_at_once += (double)MIN_OF(fetch->partitions, PARTITIONS_IN_A_FETCH);
    }

    BacklogTrend trend = model->trend;
    double on_the_line = trend.bytes / MAX_OF(model->bytes, 1);
    double best = from_all * on_the_line / trend.rate;
    if (throttle != UNKNOWN) {
        double allowed = backlog_rate_under(throttle, trend.rate / (double)model->leaders.count);
        best = MAX_OF(best, throttled * on_the_line / allowed);
        if (trend.rate > allowed / 2)
            return (Timing){best, trend};
    }
    double worst =
        (largest + beyond_a_fetch / PARTITIONS_IN_A_FETCH) * fetched_at_once * on_the_line / trend.rate;
    double half_gap = MAX_OF(worst - best, 0) / 2;
    trend.step_error += half_gap;
    return (Timing){best + half_gap, trend};
}

int64_t catch_up_time(const Snapshot *snapshot, int32_t follower, int32_t leader, const Partition *only)
{
    CatchUpModel model;
    if (!model_open(&model, snapshot, follower))
        return UNKNOWN;
    Timing timing = time_until(&model, leader, only ? (double)bytes_behind(only, follower) : model.bytes);
    arena_free(&model.arena);
    return backlog_time_to_go(&timing.trend, timing.time);
}

/* For all of a follower's partitions, however uncertain. */
static bool rough_timing(const Snapshot *snapshot, int32_t follower, Timing *longest)
{
    CatchUpModel model;
    if (!model_open(&model, snapshot, follower))
        return false;
    *longest = (Timing){0, model.trend};
    FOR_EACH (const Fetch, fetch, model.leaders) {
        Timing timing = time_until(&model, fetch->leader, model.bytes);
        *longest = timing.time > longest->time ? timing : *longest;
    }
    arena_free(&model.arena);
    return true;
}

static bool all_are_measured(const Snapshot *snapshot)
{
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        if (partition->leader == NO_NODE)
            return false;
        if (partition->isr_count >= partition->replica_count)
            continue;
        FOR_EACH_ID (id, partition_replicas(partition))
            if (!ids_contain(partition_isr(partition), id) &&
                !ids_contain(partition_detail(partition)->observers, id) &&
                !(follower_is_copying(snapshot, partition, id) && catch_up_of(&snapshot->past, id)))
                return false;
    }
    return true;
}

int64_t catch_up_time_of_all(const Snapshot *snapshot)
{
    if (snapshot->past.catch_ups.count == 0 || !all_are_measured(snapshot))
        return UNKNOWN;
    Timing longest = {0}, timing;
    FOR_EACH (const CatchUp, catch_up, snapshot->past.catch_ups) {
        if (!rough_timing(snapshot, catch_up->follower, &timing))
            return UNKNOWN;
        longest = timing.time >= longest.time ? timing : longest;
    }
    return backlog_time_to_go(&longest.trend, longest.time);
}

bool catch_up_needs_readings(const Snapshot *snapshot, int32_t follower)
{
    Timing timing;
    if (!rough_timing(snapshot, follower, &timing)) {
        const CatchUp *catch_up = catch_up_of(&snapshot->past, follower);
        return catch_up && catch_up->readings.count < READINGS_FOR_A_TREND;
    }
    if (backlog_time_to_go(&timing.trend, timing.time) != UNKNOWN)
        return false;
    timing.trend.rate_error = 0;
    return backlog_time_to_go(&timing.trend, timing.time) != UNKNOWN;
}
