#include "model/followers.h"

#include "base/clock.h"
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
#define LEVEL_PATIENCE MINUTES(1) /* on a large cluster, the ISR may be older than the copies */
#define LONGEST_ESTIMATE MINUTES(365 * 24 * 60)

static const CatchUp no_headway = {
    .lag = UNKNOWN, .to_go = UNKNOWN, .still_for = UNKNOWN, .throttle = UNKNOWN};

bool follower_is_behind(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    return partition->leader != NO_NODE && id != partition->leader &&
           !ids_contain(partition_isr(partition), id) && snapshot_lists(snapshot, id) &&
           replica_state(snapshot, partition, id) == REPLICA_BEHIND;
}

bool follower_has_headway(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    return !partition_is_offline(snapshot, partition) &&
           (follower_is_behind(snapshot, partition, id) ||
            replica_state(snapshot, partition, id) == REPLICA_ADDING);
}

Range follower_range(const Partition *partition, int32_t follower)
{
    const Copy *copy = partition_copy(partition, follower),
               *leader = partition_copy(partition, partition->leader);
    if (!copy || !leader || copy->log_end == UNKNOWN || leader->log_end == UNKNOWN ||
        leader->log_start == UNKNOWN)
        return RANGE_UNKNOWN;
    if (copy->log_end < leader->log_start)
        return RANGE_BEFORE;
    /* Records of the present epoch came from this leader, whose end was just read a moment earlier. */
    bool may_keep_up = copy->last_epoch == UNKNOWN || copy->last_epoch >= partition->leader_epoch;
    return copy->log_end > leader->log_end && !may_keep_up ? RANGE_BEYOND : RANGE_WITHIN;
}

static int64_t lag_at(Ends reading)
{
    return reading.leader_end == UNKNOWN ? UNKNOWN : MAX_OF(reading.leader_end - reading.end, 0);
}

static bool fetcher_is_busy(const Snapshot *snapshot, const Trail *trail, int64_t within)
{
    FOR_EACH (const Trail, other, snapshot->past.trails)
        if (other != trail && other->follower == trail->follower && other->leader == trail->leader &&
            other->has_moved && trail->last.at - other->moved.at < within)
            return true;
    return false;
}

static void take_gain(CatchUp *headway)
{
    headway->pace = headway->gain > 0 ? PACE_CATCHING_UP : PACE_FALLING_BEHIND;
    if (headway->gain > 0 && headway->lag != UNKNOWN)
        headway->to_go =
            (int64_t)MIN_OF((double)headway->lag * 1000 / headway->gain + 1000, LONGEST_ESTIMATE);
}

static void judge(CatchUp *headway, const Snapshot *snapshot, const Trail *trail, const Patience *patience)
{
    int64_t still = headway->still_for = MAX_OF(trail->last.at - trail->moved.at, 0);
    int64_t span = trail->moved.at - trail->start.at;
    /* The two ends are not read at one instant, so a follower that moves can seem to be ahead. */
    bool level =
        trail->last.end == trail->last.leader_end || (headway->lag == 0 && trail->has_moved && !still);
    if (level) {
        headway->pace = still < LEVEL_PATIENCE ? PACE_LEVEL : PACE_STUCK;
    } else if (still >= patience->for_turn ||
               (still >= patience->for_step && !fetcher_is_busy(snapshot, trail, patience->for_step))) {
        headway->pace = PACE_STUCK;
    } else if (span >= patience->for_rate && lag_at(trail->start) != UNKNOWN &&
               lag_at(trail->moved) != UNKNOWN) {
        headway->gain = (double)(lag_at(trail->start) - lag_at(trail->moved)) * 1000 / (double)span;
        take_gain(headway);
    } else if (trail->has_moved) {
        headway->pace = PACE_MOVING;
    }
}

CatchUp follower_headway(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    CatchUp headway = no_headway;
    headway.throttle = throttle_on_follower(snapshot, partition, follower);
    const Copy *copy = partition_copy(partition, follower),
               *leader = partition_copy(partition, partition->leader);
    if (!copy || copy->log_end == UNKNOWN) {
        headway.error = copy ? copy->error : NULL;
        return headway;
    }
    headway.lag = lag_at((Ends){.end = copy->log_end, .leader_end = leader ? leader->log_end : UNKNOWN});
    const Trail *trail = trail_find(snapshot, partition, follower);
    bool may_be_throttled =
        headway.throttle != UNKNOWN || throttle_may_be_hidden(snapshot, partition, follower);
    if (trail && snapshot->at - trail->last.at < STALE_AFTER)
        judge(&headway, snapshot, trail, may_be_throttled ? &throttled : &unthrottled);
    return headway;
}

/* A sum that stays unknown once a term is. */
static int64_t add_known(int64_t sum, int64_t term)
{
    return sum == UNKNOWN || term == UNKNOWN || __builtin_add_overflow(sum, term, &sum) ? UNKNOWN : sum;
}

static void add_sampled(Link *link, const CatchUp *part)
{
    CatchUp *whole = &link->headway;
    whole->lag = link->sampled++ ? add_known(whole->lag, part->lag) : part->lag;
    whole->gain += part->gain;
    whole->throttle = whole->throttle != UNKNOWN ? whole->throttle : part->throttle;
    whole->error = whole->error ? whole->error : part->error;
    if (part->pace > whole->pace || (part->pace == whole->pace && part->still_for > whole->still_for))
        whole->still_for = part->still_for;
    whole->pace = MAX_OF(whole->pace, part->pace);
}

/* One stuck partition makes the link stuck. Otherwise its partitions share a fetcher, so their gains add up.
 */
static void sum_up(Arena *arena, const Snapshot *snapshot, Link *link)
{
    CatchUp *whole = &link->headway;
    bool all_level = true;
    FOR_EACH (const Partition *, partition, link->partitions) {
        if (!partition_copy(*partition, link->follower))
            continue;
        CatchUp part = follower_headway(snapshot, *partition, link->follower);
        add_sampled(link, &part);
        all_level = all_level && part.pace == PACE_LEVEL;
        if (part.pace == PACE_STUCK)
            LIST_ADD(arena, link->stuck, *partition);
    }
    if (link->sampled == 0)
        whole->throttle = throttle_on_follower(snapshot, link->partitions.items[0], link->follower);
    if (whole->pace == PACE_CATCHING_UP || whole->pace == PACE_FALLING_BEHIND)
        take_gain(whole);
    else if (whole->pace == PACE_LEVEL && !all_level)
        whole->pace = PACE_UNKNOWN;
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

LinkList links_of(Arena *arena, const Snapshot *snapshot, const PartitionList *among)
{
    Arena scratch = {0};
    LaggardList laggards = {0};
    for (size_t i = 0; i < (among ? among->count : snapshot->partitions.count); i++)
        add_laggards(&scratch, &laggards, snapshot, among ? among->items[i] : &snapshot->partitions.items[i]);
    LIST_SORT(laggards, compare_laggards);

    LinkList links = {0};
    Link *link = NULL;
    FOR_EACH (const Laggard, laggard, laggards) {
        int32_t leader = laggard->partition->leader;
        if (!link || link->follower != laggard->follower || link->leader != leader)
            link = LIST_ADD(arena, links, (Link){laggard->follower, leader, .headway = no_headway});
        LIST_ADD(arena, link->partitions, laggard->partition);
    }
    arena_free(&scratch);
    FOR_EACH (Link, each, links)
        sum_up(arena, snapshot, each);
    return links;
}

LinkList links_of_broker(Arena *arena, const Snapshot *snapshot, int32_t broker)
{
    LinkList all = links_of(arena, snapshot, NULL), own = {0};
    FOR_EACH (const Link, link, all)
        if (link->follower == broker || link->leader == broker)
            LIST_ADD(arena, own, *link);
    return own;
}

static int compare_links(const void *a, const void *b)
{
    const Link *first = a, *second = b;
    if (first->headway.pace != second->headway.pace)
        return COMPARE(second->headway.pace, first->headway.pace);
    if (first->follower != second->follower)
        return COMPARE(first->follower, second->follower);
    return COMPARE(first->leader, second->leader);
}

LinkList links_worst_first(Arena *arena, const LinkList *links)
{
    LinkList sorted = {0};
    FOR_EACH (const Link, link, *links)
        LIST_ADD(arena, sorted, *link);
    LIST_SORT(sorted, compare_links);
    return sorted;
}

bool partitions_contain(const PartitionList *partitions, const Partition *wanted)
{
    FOR_EACH (const Partition *const, partition, *partitions)
        if (*partition == wanted)
            return true;
    return false;
}

PartitionList links_sample(Arena *arena, const LinkList *links)
{
    PartitionList sample = {0};
    for (size_t turn = 0; turn < FOLLOWERS_SAMPLED; turn++)
        FOR_EACH (const Link, link, *links)
            if (sample.count < FOLLOWERS_SAMPLED && turn < link->partitions.count &&
                !partitions_contain(&sample, link->partitions.items[turn]))
                LIST_ADD(arena, sample, link->partitions.items[turn]);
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

const char *pace_name(Pace pace)
{
    static const char *const names[] = {
        [PACE_UNKNOWN] = NULL,
        [PACE_LEVEL] = "level",
        [PACE_MOVING] = "moving",
        [PACE_CATCHING_UP] = "catching-up",
        [PACE_FALLING_BEHIND] = "falling-behind",
        [PACE_STUCK] = "stuck",
    };
    return names[pace];
}
