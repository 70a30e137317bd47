/* The facts of the broker, partition or text that a `for` has reached. */
#include "runbook/facts.h"

#include "describe/describe.h"
#include "runbook/summary.h"

/* Never NULL: a loop passes over an id that the snapshot does not have. */
static const Broker *broker_of(const Facts *facts)
{
    return snapshot_broker(facts->snapshot, facts->broker);
}

static const BrokerLoad *load_of(const Facts *facts)
{
    return &facts->summary->analysis.loads.items[broker_of(facts) - facts->snapshot->brokers.items];
}

static const Topic *topic_of(const Facts *facts)
{
    return partition_topic(facts->snapshot, facts->partition);
}

/* Where the cluster keeps an ELR, the ISR alone leaves out brokers that a partition waits for. */
static bool waits_known(const Facts *facts)
{
    const Snapshot *snapshot = facts->snapshot;
    return facts->summary->offline.count == 0 || snapshot->parts[PART_ELIGIBLE].at > 0 ||
           (!snapshot->eligible_enabled && !facts->summary->isr_emptied);
}

static Value read_broker_id(const Facts *facts)
{
    return value_number(facts->broker);
}

static Value read_broker_state(const Facts *facts)
{
    BrokerState state = broker_of(facts)->state;
    return value_text(state == BROKER_UNKNOWN ? NULL : broker_state_name(state));
}

static Value read_broker_host(const Facts *facts)
{
    return value_text(broker_of(facts)->host);
}

static Value read_broker_port(const Facts *facts)
{
    return broker_of(facts)->host ? value_number(broker_of(facts)->port) : VALUE_UNKNOWN;
}

static Value read_broker_rack(const Facts *facts)
{
    return value_text(broker_of(facts)->rack);
}

static Value read_broker_since(const Facts *facts)
{
    int64_t since = broker_of(facts)->since;
    return since == UNKNOWN ? VALUE_UNKNOWN : value_number(MAX_OF(facts->snapshot->at - since, 0) / 1000);
}

static Value read_broker_log_dirs(const Facts *facts)
{
    StringList paths = {0};
    FOR_EACH (const LogDir, dir, broker_of(facts)->log_dirs)
        LIST_ADD(facts->arena, paths, dir->path);
    return paths.count > 0 ? value_texts(paths) : VALUE_UNKNOWN;
}

static Value read_broker_disk_percent(const Facts *facts)
{
    return value_number(load_of(facts)->disk_percent);
}

static Value read_broker_replicas(const Facts *facts)
{
    return value_number(load_of(facts)->replicas);
}

static Value read_broker_out_of_sync(const Facts *facts)
{
    return value_number(load_of(facts)->out_of_sync);
}

static Value read_broker_awaited_by(const Facts *facts)
{
    return waits_known(facts) ? value_number(load_of(facts)->awaited_by) : VALUE_UNKNOWN;
}

static Value read_partition_name(const Facts *facts)
{
    return value_text(partition_name(facts->arena, facts->snapshot, facts->partition));
}

static Value read_partition_topic(const Facts *facts)
{
    return value_text(topic_of(facts)->name);
}

static Value read_partition_index(const Facts *facts)
{
    return value_number(facts->partition->index);
}

static Value read_partition_state(const Facts *facts)
{
    return value_text(health_name(partition_health(facts->snapshot, facts->partition)));
}

static Value read_partition_leader(const Facts *facts)
{
    return value_number(facts->partition->leader);
}

static Value read_partition_replicas(const Facts *facts)
{
    return value_brokers(partition_replicas(facts->partition));
}

static Value read_partition_isr(const Facts *facts)
{
    return value_brokers(partition_isr(facts->partition));
}

static Value read_partition_min_isr(const Facts *facts)
{
    return value_number(topic_of(facts)->min_isr);
}

static Value read_partition_awaits(const Facts *facts)
{
    if (!waits_known(facts))
        return VALUE_UNKNOWN;
    return value_brokers(partition_awaits(facts->arena, facts->snapshot, facts->partition));
}

static Value read_partition_truncation(const Facts *facts)
{
    const Truncation *truncation = recent_truncation(facts->snapshot, facts->partition);
    return value_number(truncation ? truncation->offset : UNKNOWN);
}

static Value read_partition_survivors(const Facts *facts)
{
    Value value = value_table(facts->arena);
    if (partition_is_offline(facts->snapshot, facts->partition))
        describe_survivors(&value.table, facts->snapshot, facts->partition);
    return value;
}

static Value read_item(const Facts *facts)
{
    return value_text(facts->item);
}

const Fact loop_facts[] = {
    {"broker.id", TYPE_ID, OF_BROKER, read_broker_id, "its id"},
    {"broker.state", TYPE_TEXT, OF_BROKER, read_broker_state, "up, down or unreachable"},
    {"broker.host", TYPE_TEXT, OF_BROKER, read_broker_host, "its host; of one that is down, the last known"},
    {"broker.port", TYPE_ID, OF_BROKER, read_broker_port, "its port"},
    {"broker.rack", TYPE_TEXT, OF_BROKER, read_broker_rack, "its rack"},
    {"broker.since", TYPE_SECONDS, OF_BROKER, read_broker_since,
     "how long it has been in that state, if the change was seen"},
    {"broker.log_dirs", TYPE_TEXTS, OF_BROKER, read_broker_log_dirs, "the paths of its log directories"},
    {"broker.disk_percent", TYPE_NUMBER, OF_BROKER, read_broker_disk_percent,
     "how full its fullest volume is"},
    {"broker.replicas", TYPE_NUMBER, OF_BROKER, read_broker_replicas, "replicas assigned to it"},
    {"broker.out_of_sync", TYPE_NUMBER, OF_BROKER, read_broker_out_of_sync,
     "partitions with a leader whose ISR lacks it"},
    {"broker.awaited_by", TYPE_NUMBER, OF_BROKER, read_broker_awaited_by,
     "offline partitions that wait for it"},
    {"partition.name", TYPE_TEXT, OF_PARTITION, read_partition_name,
     "such as orders-7, which is also its directory's name"},
    {"partition.topic", TYPE_TEXT, OF_PARTITION, read_partition_topic, "its topic"},
    {"partition.index", TYPE_ID, OF_PARTITION, read_partition_index, "its number"},
    {"partition.state", TYPE_TEXT, OF_PARTITION, read_partition_state,
     "offline, under-min-isr, under-replicated or ok"},
    {"partition.leader", TYPE_ID, OF_PARTITION, read_partition_leader, "its leader; unknown if it has none"},
    {"partition.replicas", TYPE_BROKERS, OF_PARTITION, read_partition_replicas, "its replicas, in order"},
    {"partition.isr", TYPE_BROKERS, OF_PARTITION, read_partition_isr, "its in-sync replicas"},
    {"partition.min_isr", TYPE_NUMBER, OF_PARTITION, read_partition_min_isr, "its topic's min ISR"},
    {"partition.awaits", TYPE_BROKERS, OF_PARTITION, read_partition_awaits,
     "the dead brokers that would bring it back whole"},
    {"partition.cut", TYPE_NUMBER, OF_PARTITION, read_partition_truncation,
     "its truncation point, after an unclean election"},
    {"partition.survivors", TYPE_TABLE, OF_PARTITION, read_partition_survivors,
     "if it is offline, its replicas side by side, with Kafka's pick and the least loss"},
    {"item", TYPE_TEXT, OF_ITEM, read_item, "the text itself"},
    {0},
};
