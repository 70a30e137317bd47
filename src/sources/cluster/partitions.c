/* From a Metadata reply to a snapshot. */
#include "sources/cluster/parts.h"

#include "base/clock.h"
#include "model/limits.h"

#include <string.h>

enum {
    SPARE_BROKERS = 2,
};

typedef struct Reading {
    const StringList *topics;
    Error *error;
} Reading;

/* Things of one kind that the reply could not tell, and the first of them. */
typedef struct Omission {
    int64_t count;
    const char *topic;
    int code;
} Omission;

static void omit(Omission *omission, const char *topic, int code)
{
    if (omission->count++ == 0) {
        omission->topic = topic;
        omission->code = code;
    }
}

static void place(Snapshot *snapshot, Broker *broker, const NodeAddress *node)
{
    broker->host = arena_strdup(&snapshot->arena, node->address.host);
    broker->port = node->address.port;
    broker->rack = arena_strdup(&snapshot->arena, node->rack);
}

/* A replica on a dead broker is offline too, but the broker's state says that without a detail each. */
static bool has_failed_directory(const Snapshot *snapshot, IdList offline)
{
    FOR_EACH_ID (id, offline)
        if (snapshot_lists(snapshot, id))
            return true;
    return false;
}

static void add_partitions(Snapshot *snapshot, const MetadataTopic *topic, Omission *hidden_leaders)
{
    MetadataPartition row;
    for (MetadataCursor at = topic->partitions; metadata_next(&at, &row);) {
        int32_t leader = row.leader >= 0 && snapshot_lists(snapshot, row.leader) ? row.leader : NO_NODE;
        Partition *partition = snapshot_add_partition(snapshot, row.index, leader, row.replicas, row.isr);
        partition->leader_epoch = row.leader_epoch < 0 ? UNKNOWN : row.leader_epoch;
        if (has_failed_directory(snapshot, row.offline))
            snapshot_edit_detail(snapshot, partition)->offline_replicas =
                ids_copy(&snapshot->arena, row.offline);
        if (row.code == KAFKA_LISTENER_NOT_FOUND)
            omit(hidden_leaders, topic->name, row.code);
    }
}

static int by_name(const void *a, const void *b)
{
    const char *first = ((const MetadataTopic *)a)->name, *second = ((const MetadataTopic *)b)->name;
    return strcmp(first ? first : "", second ? second : "");
}

static void add_topics(Scan *scan, const MetadataReply *reply)
{
    /* Every later pass goes by name, and is much quicker if that is the order in memory too. */
    LIST_SORT(reply->topics, by_name);
    Snapshot *snapshot = scan->snapshot;
    Omission unread = {0}, hidden_leaders = {0};
    snapshot_reserve(snapshot, reply->topics.count, reply->partition_count, reply->replica_count);
    FOR_EACH (const MetadataTopic, topic, reply->topics) {
        if (topic + 1 < reply->topics.items + reply->topics.count)
            metadata_prefetch(topic[1].partitions);
        if (topic->name && topic->partition_count) {
            snapshot_add_topic(snapshot, topic->name, topic->id);
            add_partitions(snapshot, topic, &hidden_leaders);
        } else if (topic->name && topic->code != KAFKA_OK &&
                   topic->code != KAFKA_UNKNOWN_TOPIC_OR_PARTITION) {
            omit(&unread, topic->name, topic->code);
        }
    }
    if (unread.count)
        scan_gap(scan, "%s could not be read, as %s: %s", fmt_counted(unread.count, "topic").text,
                 unread.topic, kafka_code_text(unread.code).text);
    if (hidden_leaders.count)
        scan_gap(scan, "%s, as of %s, may only seem offline: the leader does not have this listener",
                 fmt_counted(hidden_leaders.count, "partition").text, hidden_leaders.topic);
}

static void fill(Scan *scan, const MetadataReply *reply)
{
    Collector *collector = scan->collector;
    NodeCache *cache = &collector->cache;
    snapshot_release(scan->snapshot);
    Snapshot *snapshot = scan->snapshot = snapshot_new(SOURCE_CLUSTER, clock_wall());
    snapshot->parts[PART_PARTITIONS].at = snapshot->at;
    snapshot->cluster_id = arena_strdup(&snapshot->arena, reply->cluster_id);

    ApiVersions versions;
    if (client_versions(scan->client, collector->source, &versions)) {
        snapshot->mode = versions.kraft ? MODE_KRAFT : MODE_ZOOKEEPER;
        snapshot->migrating = versions.migrating && !versions.kraft;
        snapshot->eligible_enabled = versions.elr;
    }
    if (snapshot->mode == MODE_ZOOKEEPER)
        snapshot->controller = reply->controller < 0 ? NO_NODE : reply->controller;

    FOR_EACH (const NodeAddress, node, reply->brokers) {
        place(snapshot, snapshot_add_broker(snapshot, node->id, BROKER_UP), node);
        node_cache_remember(cache, &cache->brokers, node);
    }
    snapshot_index(snapshot, BROKER_DOWN);
    add_topics(scan, reply);
    snapshot_index(snapshot, BROKER_DOWN);

    FOR_EACH (Broker, broker, snapshot->brokers) {
        const NodeAddress *last_seen = broker->host ? NULL : nodes_find(&cache->brokers, broker->id);
        if (last_seen)
            place(snapshot, broker, last_seen);
    }
}

static Call *start(Scan *scan, Route route, void *context)
{
    const StringList *topics = ((Reading *)context)->topics;
    MetadataAsk ask = {.all_topics = true};
    if (topics)
        ask = (MetadataAsk){.topics = topics->items, .topic_count = topics->count};
    return metadata_start(scan->client, route, ask);
}

static bool finish(Scan *scan, const PendingCall *pending, void *context, Fault *fault)
{
    Reading *reading = context;
    int64_t cost = call_elapsed(pending->call);
    MetadataReply reply;
    if (!metadata_finish(pending->call, &scan->arena, &reply, fault))
        return false;
    scan->collector->source = node_cache_get(&scan->collector->cache, pending->address)->address;
    scan->collector->cost = cost;
    fill(scan, &reply);
    metadata_release(&reply);
    Error cause;
    if (!snapshot_within_limits(scan->snapshot, &cause)) {
        fill(scan, &(MetadataReply){0});
        return fault_set(fault, FAULT_PROTOCOL, "%s", cause.message);
    }
    reading->error->status = STATUS_DONE;
    return true;
}

static void give_up(Scan *scan, void *context, const Fault *fault, const char *why)
{
    (void)fault;
    error_set(((Reading *)context)->error, STATUS_FAILED, "%s answered, but did not give the partitions: %s",
              address_label(&scan->arena, scan->collector->source), why);
}

bool partitions_read(Scan *scan, const StringList *topics, const NodeAddressList *brokers, Error *error)
{
    AddressList via = {0};
    LIST_ADD(&scan->arena, via, scan->collector->source);
    FOR_EACH (const NodeAddress, broker, *brokers)
        if (via.count <= SPARE_BROKERS &&
            !node_is_doubtful(node_cache_get(&scan->collector->cache, broker->address)))
            addresses_add(&scan->arena, &via, broker->address);

    Error outcome = {.status = STATUS_FAILED};
    Reading reading = {topics, &outcome};
    scan_ask_any(scan, (AnyBrokerRequest){NO_PART, LANE_MAIN, .via = via, .start = start, .finish = finish,
                                          .give_up = give_up, .context = &reading});
    scan_run(scan);
    return outcome.status == STATUS_DONE || FAIL(error, STATUS_FAILED, "%s", outcome.message);
}

PartitionList partitions_offline(Arena *arena, const Snapshot *snapshot)
{
    PartitionList offline = {0};
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition->leader == NO_NODE)
            LIST_ADD(arena, offline, partition);
    return offline;
}

PartitionName partition_wire_name(const Snapshot *snapshot, const Partition *partition)
{
    return (PartitionName){partition_topic(snapshot, partition)->name, partition->index};
}
