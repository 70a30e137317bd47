/* What each broker holds, and what its absence costs. */
#include "model/health.h"

#include "model/forecast.h"
#include "model/min_isr.h"

const char *broker_state_name(BrokerState state)
{
    static const char *const names[] = {
        [BROKER_UP] = "up",
        [BROKER_DOWN] = "down",
        [BROKER_UNREACHABLE] = "unreachable",
        [BROKER_UNKNOWN] = "unknown",
    };
    return names[state];
}

size_t brokers_in(const Snapshot *snapshot, BrokerState state)
{
    size_t count = 0;
    FOR_EACH (const Broker, broker, snapshot->brokers)
        count += broker->state == state;
    return count;
}

int log_dir_percent(const LogDir *dir)
{
    if (dir->offline || dir->total_bytes <= 0 || dir->usable_bytes < 0)
        return UNKNOWN;
    int64_t used = MAX_OF(dir->total_bytes - dir->usable_bytes, 0);
    return (int)((double)used * 100 / (double)dir->total_bytes);
}

static void add_offline(BrokerLoad *load, const Snapshot *snapshot, const Partition *partition)
{
    int32_t id = load->broker->id;
    if (!partition_awaits_broker(snapshot, partition, id))
        return;
    load->awaited_by++;
    Arena scratch = {0};
    Forecast forecast = forecast_of(&scratch, snapshot, partition, &(Scenario){.starts = IDS(id)});
    load->restores_offline += !forecast.may_be_offline && !forecast_loses(&forecast);
    FOR_EACH (const LogLoss, loss, forecast.losses)
        load->start_loses |= loss->certainty == CERTAINTY_SEEN && loss->leader == id;
    arena_free(&scratch);
    if (topic_coordinates(partition_topic(snapshot, partition)))
        load->awaited_by_internal = true;
}

static void add_short(BrokerLoad *load, const Snapshot *snapshot, const Partition *partition)
{
    const PartitionDetail *detail = partition_detail(partition);
    int32_t id = load->broker->id;
    if (ids_contain(partition_isr(partition), id) || ids_contain(detail->adding, id) ||
        ids_contain(detail->observers, id))
        return;
    load->out_of_sync++;
    if (!snapshot_lists(snapshot, id))
        load->restores_min_isr += partition->isr_count + 1 == partition_min_isr(snapshot, partition);
}

static inline BrokerLoad *load_of(const BrokerLoads *loads, const Snapshot *snapshot, int32_t id)
{
    size_t place = snapshot_broker_place(snapshot, id);
    return place < snapshot->brokers.count ? &loads->items[place] : NULL;
}

static inline void count_replicas(const BrokerLoads *loads, const Snapshot *snapshot,
                                  const Partition *partition)
{
    int32_t leader = partition->leader;
    IdList replicas = partition_replicas(partition);
    FOR_EACH_ID (id, replicas) {
        BrokerLoad *load = load_of(loads, snapshot, id);
        if (!load)
            continue;
        load->replicas++;
        if (id == leader)
            load->leaders += load->broker->state != BROKER_DOWN;
    }
}

static void count_harm(const BrokerLoads *loads, const Snapshot *snapshot, const Partition *partition)
{
    bool offline = partition_is_offline(snapshot, partition);
    FOR_EACH_ID (id, partition_replicas(partition)) {
        BrokerLoad *load = load_of(loads, snapshot, id);
        if (load && offline)
            add_offline(load, snapshot, partition);
        else if (load)
            add_short(load, snapshot, partition);
    }
}

BrokerLoads broker_loads_empty(Arena *arena, const Snapshot *snapshot)
{
    BrokerLoads loads = {0};
    bool scanned = counts_empty(snapshot).partitions != UNKNOWN;
    LIST_RESERVE(arena, loads, snapshot->brokers.count);
    FOR_EACH (const Broker, broker, snapshot->brokers) {
        int fullest = UNKNOWN;
        FOR_EACH (const LogDir, dir, broker->log_dirs)
            if (broker->state != BROKER_DOWN)
                fullest = MAX_OF(fullest, log_dir_percent(dir));
        BrokerLoad *load = LIST_ADD(arena, loads, (BrokerLoad){.broker = broker, .disk_percent = fullest});
        if (!scanned)
            load->replicas = load->leaders = load->out_of_sync = load->awaited_by = UNKNOWN;
    }
    return loads;
}

void broker_loads_add(const BrokerLoads *loads, const Snapshot *snapshot, const Topic *topic)
{
    for (size_t i = 0; i < topic->count; i++) {
        const Partition *partition = &snapshot->partitions.items[topic->first + i];
        count_replicas(loads, snapshot, partition);
        if (partition->isr_count < partition->replica_count || snapshot_lost(snapshot, partition->leader))
            count_harm(loads, snapshot, partition);
    }
}

BrokerLoads broker_loads(Arena *arena, const Snapshot *snapshot)
{
    BrokerLoads loads = broker_loads_empty(arena, snapshot);
    FOR_EACH (const Topic, topic, snapshot->topics)
        broker_loads_add(&loads, snapshot, topic);
    return loads;
}

static int compare_urgency(const void *a, const void *b)
{
    const BrokerLoad *first = a, *second = b;
    /* One offline coordinator stops its groups on every topic, so it outranks any count. */
    const int orders[] = {
        COMPARE(first->start_loses, second->start_loses),
        COMPARE(second->awaited_by_internal, first->awaited_by_internal),
        COMPARE(second->restores_offline, first->restores_offline),
        COMPARE(second->awaited_by, first->awaited_by),
        COMPARE(second->restores_min_isr, first->restores_min_isr),
        COMPARE(second->out_of_sync, first->out_of_sync),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(first->broker->id, second->broker->id);
}

static bool looks_down(const BrokerLoad *load)
{
    if (load->broker->state == BROKER_UNKNOWN)
        return load->awaited_by + load->out_of_sync > 0;
    return load->broker->state == BROKER_DOWN;
}

IdList brokers_return_order(Arena *arena, const BrokerLoads *loads)
{
    BrokerLoads down = {0};
    FOR_EACH (const BrokerLoad, load, *loads)
        if (looks_down(load))
            LIST_ADD(arena, down, *load);
    LIST_SORT(down, compare_urgency);

    int32_t *ids = ARENA_ARRAY(arena, int32_t, down.count);
    for (size_t i = 0; i < down.count; i++)
        ids[i] = down.items[i].broker->id;
    return (IdList){ids, down.count};
}
