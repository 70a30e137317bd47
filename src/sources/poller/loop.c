#include "sources/poller/loop.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/signals.h"
#include "base/text.h"
#include "model/followers.h"
#include "sources/cluster/parts.h"
#include "sources/poller/elections.h"
#include "sources/poller/events.h"
#include "sources/poller/merge.h"
#include "sources/poller/worker.h"

#include <stdlib.h>

enum {
    PULSE = 1000,         /* milliseconds between looks */
    LEAST_GAP = 200,      /* and the least, however often the console asks */
    DETAILS_WAIT = 150,   /* for the details of a look, so that both are shown together */
    REST_FACTOR = 35,     /* times a sweep's cost: with the looks between, a broker is busy 5% of the time */
    SWEEP_LATEST = 60000, /* so that one slow answer cannot hide the rest of the cluster for long */
    GROUPS_SOONEST = 3000,
    GROUPS_LATEST = 30000,
    MOVES_FOLLOWED = 200, /* moving partitions whose copies are read */
};

struct Rounds {
    pthread_t thread;
    atomic_bool stopping;
    Desk *desk;
    Collector *collector;
    Worker *details, *groups;
    Chronicle *chronicle;
    Elections *elections;

    Wishes wishes;
    Snapshot *current; /* as published */
    bool silent;
    int64_t looked_at, swept_at, groups_at; /* on clock_monotonic */
    int64_t sweep_cost;
    bool details_due; /* a sweep's, which the worker was too busy for */
    bool groups_due;
};

static bool is_small(const Snapshot *snapshot)
{
    return snapshot->partitions.count <= SMALL_CLUSTER;
}

static bool same_cluster(const Snapshot *a, const Snapshot *b)
{
    return a && b && text_equal(a->cluster_id, b->cluster_id);
}

/* Takes all three snapshots; `details` and `groups` may be NULL. */
static void publish(Rounds *rounds, Snapshot *next, Snapshot *details, Snapshot *groups)
{
    const Snapshot *previous = same_cluster(rounds->current, next) ? rounds->current : NULL;
    const Snapshot *sources[] = {details, groups, previous};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (same_cluster(sources[i], next))
            carry_parts(next, sources[i]);
    snapshot_release(details);
    snapshot_release(groups);
    past_read(rounds->collector, next);
    carry_history(next, previous);

    desk_set_via(rounds->desk, rounds->collector->source);
    desk_publish(rounds->desk, next, NULL);
    chronicle_see(rounds->chronicle, next, previous, clock_monotonic());
    elections_see(rounds->elections, next, previous);
    snapshot_release(rounds->current);
    rounds->current = next;
    rounds->silent = false;
}

static void publish_silence(Rounds *rounds, const Error *error)
{
    if (rounds->current && !text_equal(rounds->current->parts[PART_PARTITIONS].error, error->message)) {
        Snapshot *old = snapshot_clone(rounds->current);
        old->parts[PART_PARTITIONS].error = arena_strdup(&old->arena, error->message);
        snapshot_release(rounds->current);
        rounds->current = old;
    }
    desk_publish(rounds->desk, rounds->current, error);
    chronicle_see_silence(rounds->chronicle, error->message, clock_monotonic());
    rounds->silent = true;
}

static Order order_for(const Rounds *rounds, const Snapshot *snapshot, bool thorough)
{
    Order order = {.view = carry_view(snapshot, NULL), .thorough = thorough};
    Address source = rounds->collector->source;
    order.source = (Address){arena_strdup(&order.arena, source.host), source.port};
    order.brokers = ids_copy(&order.arena, rounds->wishes.focus.brokers);
    return order;
}

static void order_partition(Order *order, const char *topic, int32_t index)
{
    const Partition *partition = snapshot_partition(order->view, topic, index);
    if (partition)
        LIST_ADD(&order->arena, order->partitions, partition);
}

static void order_laggards(Order *order, const Snapshot *current)
{
    Arena scratch = {0};
    FollowerPairs pairs = follower_pairs_of(&scratch, current, NULL);
    PartitionList sample = follower_pairs_sample(&scratch, &pairs);
    FOR_EACH (const Partition *, partition, sample)
        order_partition(order, partition_topic(current, *partition)->name, (*partition)->index);
    arena_free(&scratch);
}

static void order_details(Rounds *rounds, const Snapshot *snapshot)
{
    Order order = order_for(rounds, snapshot, rounds->details_due);
    order.partitions = elections_unread(rounds->elections, &order.arena, order.view);
    FOR_EACH (const FocusPartition, wanted, rounds->wishes.focus.partitions)
        order_partition(&order, wanted->topic, wanted->index);
    if (rounds->current)
        FOR_EACH (const Partition, partition, rounds->current->partitions)
            if (partition->detail && partition_is_reassigning(partition) &&
                order.partitions.count < MOVES_FOLLOWED)
                order_partition(&order, partition_topic(rounds->current, partition)->name, partition->index);
    if (rounds->current)
        order_laggards(&order, rounds->current);
    rounds->details_due = false;
    worker_give(rounds->details, order);
}

static bool has_offline(const Snapshot *snapshot)
{
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition->leader == NO_NODE)
            return true;
    return false;
}

/* Unasked, the groups are read only where they show what an election would lose, or has lost. */
static void order_groups(Rounds *rounds)
{
    const Snapshot *current = rounds->current;
    int64_t rest = MIN_OF(MAX_OF(GROUPS_SOONEST, REST_FACTOR * worker_cost(rounds->groups)), GROUPS_LATEST);
    bool asked = rounds->wishes.focus.groups;
    /* Only the commits show somebody else's unclean election. */
    bool cheap = is_small(current) && snapshot_topic(current, OFFSETS_TOPIC);
    if (!worker_is_idle(rounds->groups) ||
        (!rounds->groups_due && clock_monotonic() < rounds->groups_at + rest) ||
        !(asked || cheap || current->past.truncations.count || has_offline(current)))
        return;
    Order order = order_for(rounds, current, asked || is_small(current));
    order.view->past = past_clone(&order.view->arena, &(Past){.truncations = current->past.truncations});
    order.partitions = partitions_offline(&order.arena, order.view);
    FOR_EACH (const Truncation, truncation, current->past.truncations)
        order_partition(&order, truncation->topic, truncation->partition);
    rounds->groups_at = clock_monotonic();
    rounds->groups_due = false;
    worker_give(rounds->groups, order);
}

static bool same_brokers(const Snapshot *a, const Snapshot *b)
{
    FOR_EACH (const Broker, broker, a->brokers)
        if (snapshot_lists(a, broker->id) != snapshot_lists(b, broker->id))
            return false;
    FOR_EACH (const Broker, broker, b->brokers)
        if (snapshot_lists(a, broker->id) != snapshot_lists(b, broker->id))
            return false;
    return true;
}

static bool sweep_is_due(const Rounds *rounds)
{
    if (!rounds->current || rounds->silent || rounds->wishes.sweep || is_small(rounds->current))
        return true;
    int64_t cost = rounds->sweep_cost + worker_cost(rounds->details);
    return clock_monotonic() >= rounds->swept_at + MIN_OF(REST_FACTOR * cost, SWEEP_LATEST);
}

static Snapshot *sweep(Rounds *rounds, Error *error)
{
    rounds->groups_due |= rounds->wishes.sweep;
    rounds->wishes.sweep = false;
    Snapshot *snapshot = collector_scan(rounds->collector, (Scope){0}, error);
    rounds->swept_at = clock_monotonic();
    rounds->sweep_cost = rounds->collector->cost;
    rounds->details_due = true;
    return snapshot;
}

static Snapshot *glance(Rounds *rounds, Error *error)
{
    Snapshot *fresh =
        collector_scan(rounds->collector, (Scope){.topics = &rounds->wishes.focus.topics}, error);
    if (!fresh)
        return NULL;
    bool calm = same_cluster(fresh, rounds->current) && same_brokers(fresh, rounds->current);
    Snapshot *snapshot = calm ? carry_view(rounds->current, fresh) : sweep(rounds, error);
    snapshot_release(fresh);
    return snapshot;
}

static void rest(Rounds *rounds, int64_t until)
{
    client_wait_any(rounds->collector->client, NULL, 0, until);
}

static Snapshot *await_details(Rounds *rounds, const Snapshot *snapshot)
{
    Snapshot *earlier = worker_collect(rounds->details), *details = NULL;
    if (!worker_is_idle(rounds->details))
        return earlier;
    order_details(rounds, snapshot);
    int64_t until = clock_monotonic() + DETAILS_WAIT;
    while (!earlier && !rounds->stopping && clock_monotonic() < until &&
           !(details = worker_collect(rounds->details)))
        rest(rounds, until);
    return earlier ? earlier : details;
}

static bool has_brokers(const Rounds *rounds)
{
    return rounds->collector->source.host != NULL;
}

static void poll_once(Rounds *rounds)
{
    Error error;
    rounds->looked_at = clock_monotonic();
    rounds->groups_due |= rounds->wishes.new_focus && rounds->wishes.focus.groups &&
                          rounds->looked_at >= rounds->groups_at + GROUPS_SOONEST;
    rounds->wishes.new_focus = false;
    Snapshot *next = sweep_is_due(rounds) ? sweep(rounds, &error) : glance(rounds, &error);
    if (rounds->stopping) {
        snapshot_release(next);
    } else if (!next) {
        publish_silence(rounds, &error);
    } else if (!has_brokers(rounds)) {
        publish(rounds, next, NULL, NULL);
    } else {
        rounds->groups_due |= rounds->current && !same_brokers(next, rounds->current);
        /* The first screen waits for nothing; its details are owed. */
        Snapshot *details = rounds->current ? await_details(rounds, next) : NULL;
        publish(rounds, next, details, worker_collect(rounds->groups));
        order_groups(rounds);
    }
}

/* While no broker answers, the deliveries wait: they would make an old view look new. */
static void take_deliveries(Rounds *rounds)
{
    if (rounds->silent || !rounds->current || !has_brokers(rounds))
        return;
    Snapshot *details = worker_collect(rounds->details), *groups = worker_collect(rounds->groups);
    if (details || groups)
        publish(rounds, carry_view(rounds->current, NULL), details, groups);
    if (rounds->details_due && worker_is_idle(rounds->details))
        order_details(rounds, rounds->current);
}

static void *run(void *argument)
{
    Rounds *rounds = argument;
    while (!rounds->stopping) {
        take_deliveries(rounds);
        desk_take_wishes(rounds->desk, &rounds->wishes);
        bool hurried = rounds->wishes.sweep || rounds->wishes.new_focus;
        int64_t due = rounds->looked_at + (hurried ? LEAST_GAP : PULSE);
        if (!rounds->looked_at || clock_monotonic() >= due)
            poll_once(rounds);
        else
            rest(rounds, due);
    }
    return NULL;
}

static void destroy(Rounds *rounds)
{
    worker_stop(rounds->details);
    worker_stop(rounds->groups);
    collector_free(rounds->collector);
    chronicle_free(rounds->chronicle);
    elections_free(rounds->elections);
    snapshot_release(rounds->current);
    arena_free(&rounds->wishes.arena);
    free(rounds);
}

Rounds *rounds_start(const Settings *settings, Desk *desk, const Snapshot *earlier)
{
    Rounds *rounds = xcalloc(1, sizeof *rounds);
    rounds->desk = desk;
    rounds->collector = collector_new(settings);
    rounds->chronicle = chronicle_new(settings->state_dir, desk);
    rounds->elections = elections_new(settings->state_dir);
    rounds->details = worker_start(settings, work_details, rounds->collector->client, earlier);
    rounds->groups = worker_start(settings, work_groups, rounds->collector->client, NULL);
    if (rounds->details && rounds->groups && signals_start_deaf_thread(&rounds->thread, run, rounds) == 0)
        return rounds;
    destroy(rounds);
    return NULL;
}

void rounds_wake(Rounds *rounds)
{
    client_wake(rounds->collector->client);
}

void rounds_stop(Rounds *rounds)
{
    if (!rounds)
        return;
    rounds->stopping = true;
    collector_cancel(rounds->collector);
    worker_cancel(rounds->details);
    worker_cancel(rounds->groups);
    pthread_join(rounds->thread, NULL);
    destroy(rounds);
}
