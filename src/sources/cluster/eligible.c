/* The eligible leader replicas of the offline partitions. Kafka gives them only by whole pages. */
#include "sources/cluster/parts.h"

enum {
    PAGE = 2000, /* the brokers' default limit */
};

typedef struct Page {
    StringList topics; /* by name */
    size_t size;
    PartitionName cursor;
    AddressList via;
} Page;

static void ask(Scan *scan, Page *page);

/* The first offline partition of a topic at or after an index, or NULL. */
static const Partition *next_offline(const Snapshot *snapshot, const Topic *topic, int32_t index)
{
    for (size_t i = topic->first; i < topic->first + topic->count; i++) {
        const Partition *partition = &snapshot->partitions.items[i];
        if (partition->leader == NO_NODE && partition->index >= index)
            return partition;
    }
    return NULL;
}

static void take(Scan *scan, const DescribedPartition *row)
{
    Snapshot *snapshot = scan->snapshot;
    if (row->partition < 0) {
        if (row->code != KAFKA_UNKNOWN_TOPIC_OR_PARTITION)
            scan_failed(scan, PART_ELIGIBLE, "topic %s: %s", row->topic, kafka_code_text(row->code).text);
        return;
    }
    const Partition *partition = snapshot_partition(snapshot, row->topic, row->partition);
    if (!partition || partition->leader != NO_NODE)
        return;
    PartitionDetail *detail = snapshot_edit_detail(snapshot, partition);
    detail->eligible_known = true;
    detail->eligible = ids_copy(&snapshot->arena, row->elr);
    detail->last_leader = ids_copy(&snapshot->arena, row->last_known_elr);
}

/* Goes on from where the broker stopped, leaping over the partitions that have a leader. */
static void turn_page(Scan *scan, const Page *page, PartitionName from)
{
    Page *rest = ARENA_NEW(&scan->arena, Page);
    rest->via = page->via;
    const Topic *stopped = snapshot_topic(scan->snapshot, from.topic);
    FOR_EACH (const char *, name, page->topics) {
        const Topic *topic = snapshot_topic(scan->snapshot, *name);
        if (!stopped || topic < stopped)
            continue;
        const Partition *offline = next_offline(scan->snapshot, topic, topic == stopped ? from.partition : 0);
        if (offline && !rest->topics.count)
            rest->cursor = (PartitionName){topic->name, offline->index};
        if (offline)
            LIST_ADD(&scan->arena, rest->topics, topic->name);
    }
    if (rest->topics.count)
        ask(scan, rest);
}

static Call *start(Scan *scan, Route route, void *context)
{
    const Page *page = context;
    return describe_partitions_start(
        scan->client, route,
        (DescribePartitionsAsk){page->topics.items, page->topics.count, 0, page->cursor});
}

static bool finish(Scan *scan, const PendingCall *pending, void *context, Fault *fault)
{
    Arena scratch = {0};
    DescribePartitionsReply reply;
    bool answered = describe_partitions_finish(pending->call, &scratch, &reply, fault);
    FOR_EACH (const DescribedPartition, row, reply.partitions)
        take(scan, row);
    if (answered)
        scan_learned(scan, PART_ELIGIBLE);
    if (reply.next.topic && reply.listed)
        turn_page(scan, context, reply.next);
    arena_free(&scratch);
    return answered;
}

static void ask(Scan *scan, Page *page)
{
    scan_ask_any(scan, (AnyBrokerRequest){PART_ELIGIBLE, LANE_PROBES, .via = page->via, .start = start,
                                          .finish = finish, .context = page});
}

/* In a cluster that keeps no ELR, every one is known to be empty. */
static void know_none(Scan *scan)
{
    PartitionList offline = partitions_offline(&scan->arena, scan->snapshot);
    FOR_EACH (const Partition *, partition, offline)
        snapshot_edit_detail(scan->snapshot, *partition)->eligible_known = true;
    scan_learned(scan, PART_ELIGIBLE);
}

void eligible_ask(Scan *scan)
{
    const Snapshot *snapshot = scan->snapshot;
    scan_open(scan, PART_ELIGIBLE, (Closing){0});
    if (!snapshot->eligible_enabled) {
        know_none(scan);
        return;
    }
    AddressList via = scan_any_brokers(scan);
    Page *page = NULL;
    FOR_EACH (const Topic, topic, snapshot->topics) {
        const Partition *offline = next_offline(snapshot, topic, 0);
        if (!offline)
            continue;
        if (page && page->size + topic->count > PAGE) {
            ask(scan, page);
            page = NULL;
        }
        if (!page) {
            page = ARENA_NEW(&scan->arena, Page);
            *page = (Page){.cursor = {topic->name, offline->index}, .via = via};
        }
        LIST_ADD(&scan->arena, page->topics, topic->name);
        page->size += topic->count;
    }
    if (page)
        ask(scan, page);
    else
        scan_learned(scan, PART_ELIGIBLE);
}
