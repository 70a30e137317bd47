/* What the poller's two workers do. */
#include "sources/poller/worker.h"

#include "base/clock.h"
#include "sources/cluster/parts.h"

enum {
    LULL = 500, /* milliseconds after which what has come is shown without what has not */
    WATERMARKS_SAMPLED = 10000,
};

#define EACH_SECOND (PART_BIT(PART_QUORUM) | PART_BIT(PART_MOVES))
#define OF_BROKERS (PART_BIT(PART_BROKER_CONFIGS) | PART_BIT(PART_LOG_DIRS))

static void on_lull(Look *look, Task *task)
{
    Snapshot *so_far = snapshot_clone(look->snapshot);
    FOR_EACH (Partition, partition, so_far->partitions)
        if (partition->detail && look->parts[PART_COPIES].open)
            partition->detail->copies = (CopyList){0};
    worker_deliver(task->context, so_far);
}

/* Those that are a loss or two from going offline, the nearest first; on a small cluster, all. */
static PartitionList worth_a_watermark(Arena *arena, const Snapshot *snapshot)
{
    PartitionList chosen = {0};
    bool all = snapshot->partitions.count <= SMALL_CLUSTER;
    for (int last_copy = 1; last_copy >= 0; last_copy--) {
        FOR_EACH (const Partition, partition, snapshot->partitions) {
            if (partition->leader == NO_NODE || (partition->isr_count <= 1) != last_copy)
                continue;
            if (chosen.count < WATERMARKS_SAMPLED &&
                (all || last_copy || partition->isr_count < partition->replica_count))
                LIST_ADD(arena, chosen, partition);
        }
    }
    return chosen;
}

static void ask_everything(Look *look, const Order *order)
{
    parts_ask(look, PART_BIT(PART_COUNT) - 1, (IdList){0});
    PartitionList partitions = partitions_offline(&look->arena, look->snapshot);
    FOR_EACH (const Partition *, partition, order->partitions)
        LIST_ADD(&look->arena, partitions, *partition);
    copies_ask(look, &partitions, COPY_ENDS | COPY_SIZES | COPY_EPOCHS);
    PartitionList at_risk = worth_a_watermark(&look->arena, look->snapshot);
    watermarks_ask(look, &at_risk);
}

static void ask_cheaply(Look *look, const Order *order)
{
    parts_ask(look, EACH_SECOND | (order->brokers.count ? OF_BROKERS : 0), order->brokers);
    /* In a frozen view the list of brokers does not show a death. */
    if (look->observer->last_quorum && look->observer->last_quorum->frozen)
        brokers_ask_reach(look, (IdList){0});
    copies_ask(look, &order->partitions, COPY_ENDS | COPY_SIZES | COPY_EPOCHS);
    watermarks_ask(look, &order->partitions);
}

/* A few brokers or partitions do not make a whole part new. */
static void keep_ages(Snapshot *snapshot)
{
    snapshot->parts[PART_BROKER_CONFIGS] = snapshot->parts[PART_LOG_DIRS] = snapshot->parts[PART_COPIES] =
        (PartState){0};
}

/* A broker that comes back is given the whole time-out again. */
static void forgive_the_dead(Observer *observer, const Snapshot *view)
{
    FOR_EACH (const Broker, broker, view->brokers)
        if (broker->state == BROKER_DOWN && broker->host)
            contacts_get(&observer->contacts, broker_address(broker))->silent = false;
}

int64_t work_details(Worker *worker, Observer *observer, const Order *order)
{
    Look look;
    forgive_the_dead(observer, order->view);
    look_begin(&look, observer, order->view);
    if (order->thorough) {
        ask_everything(&look, order);
        int64_t lull = order->view->partitions.count <= SMALL_CLUSTER ? LULL : 3 * LULL;
        look_await(&look, (Task){NO_PART, on_lull, worker, .due = clock_monotonic() + lull});
    } else {
        ask_cheaply(&look, order);
    }
    look_run(&look);
    look_end(&look);
    if (!order->thorough) {
        keep_ages(order->view);
        return UNKNOWN;
    }
    return MAX_OF(look.parts[PART_MIN_ISR].cost,
                  MAX_OF(look.parts[PART_ELIGIBLE].cost, look.parts[PART_COPIES].cost));
}

int64_t work_groups(Worker *worker, Observer *observer, const Order *order)
{
    (void)worker;
    int64_t began = clock_monotonic();
    observer_read_groups(observer, order->view, order->thorough ? NULL : &order->partitions, NULL);
    if (order->view->past.cuts.count)
        observer_read_transactions(observer, order->view);
    return clock_monotonic() - began;
}
