/* Who the groups are. A coordinator that has not loaded its part of __consumer_offsets lists nothing of it,
 * and reports no error. So before and after its list, each is asked about one made-up group in each of its
 * partitions, which it answers only while it serves that partition. */
#include "sources/cluster/groups.h"

#include "base/clock.h"
#include "model/survivors.h"
#include "sources/cluster/permissions.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_PROBED = 10000, /* partitions of the offsets topic, which usually has 50 */
    TRIES_PER_PROBE = 40,
};

typedef struct GroupSearch GroupSearch;

typedef struct Coordinator {
    GroupSearch *search;
    int32_t id;
    Address address;
    StringList probes;
    ListGroupsReply groups;
} Coordinator;

struct GroupSearch {
    LIST(Coordinator) coordinators;
    LIST(int32_t) leaders; /* of each partition of the offsets topic; empty if it was not seen */
    Listing listing;
};

static void note_trouble(Scan *scan, GroupSearch *search, int code, const char *format, ...)
    PRINTF_LIKE(4, 5);

static void note_trouble(Scan *scan, GroupSearch *search, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    trouble_add(&search->listing.trouble, code, arena_vprintf(&scan->arena, format, arguments));
    va_end(arguments);
}

static Coordinator *find_coordinator(const GroupSearch *search, int32_t id)
{
    FOR_EACH (Coordinator, coordinator, search->coordinators)
        if (coordinator->id == id)
            return coordinator;
    return NULL;
}

static void take_leaders(Scan *scan, GroupSearch *search, const MetadataTopic *topic,
                         const NodeAddressList *brokers)
{
    for (size_t i = 0; i < topic->partition_count; i++)
        LIST_ADD(&scan->arena, search->leaders, NO_NODE);
    size_t offline = topic->partition_count;
    MetadataPartition row;
    for (MetadataCursor at = topic->partitions; metadata_next(&at, &row);) {
        const NodeAddress *leader = row.leader >= 0 ? nodes_find(brokers, row.leader) : NULL;
        if (!leader || (size_t)row.index >= search->leaders.count ||
            search->leaders.items[row.index] != NO_NODE)
            continue;
        search->leaders.items[row.index] = leader->id;
        offline--;
        if (!find_coordinator(search, leader->id))
            LIST_ADD(&scan->arena, search->coordinators,
                     (Coordinator){.search = search, .id = leader->id, .address = leader->address});
    }
    if (offline)
        note_trouble(scan, search, KAFKA_OK,
                     "%s of " OFFSETS_TOPIC " %s offline, and Kafka hides the groups kept there",
                     fmt_counted((int64_t)offline, "partition").text, offline == 1 ? "is" : "are");
}

static void miss_leaders(Scan *scan, void *search, const Fault *fault, const char *why)
{
    (void)fault;
    note_trouble(scan, search, KAFKA_OK,
                 "an offline coordinator would hide groups, and " OFFSETS_TOPIC " could not be read: %s",
                 why);
}

static Call *start_leaders(Scan *scan, Route route, void *search)
{
    (void)search;
    const char *name = OFFSETS_TOPIC;
    return metadata_start(scan->client, route, (MetadataAsk){.topics = &name, .topic_count = 1});
}

static bool finish_leaders(Scan *scan, const PendingCall *pending, void *search, Fault *fault)
{
    MetadataReply reply;
    if (!metadata_finish(pending->call, &scan->arena, &reply, fault))
        return false;
    const MetadataTopic *topic = reply.topics.count == 1 ? reply.topics.items : NULL;
    if (topic && topic->partition_count)
        take_leaders(scan, search, topic, &reply.brokers);
    else if (!topic)
        miss_leaders(scan, search, fault, "the reply left it out");
    else if (topic->code != KAFKA_UNKNOWN_TOPIC_OR_PARTITION || snapshot_topic(scan->snapshot, OFFSETS_TOPIC))
        miss_leaders(scan, search, fault, kafka_code_text(topic->code).text);
    metadata_release(&reply);
    return true;
}

/* The snapshot may lack the offsets topic, or be older than a coordinator's move. */
static void find_coordinators(Scan *scan, GroupSearch *search)
{
    AnyBrokerRequest ask = {NO_PART,
                            LANE_MAIN,
                            MAX_OF((scan->deadline - clock_monotonic()) / 3, 1),
                            scan_any_brokers(scan),
                            .start = start_leaders,
                            .finish = finish_leaders,
                            .give_up = miss_leaders,
                            .context = search};
    if (ask.via.count)
        scan_ask_any(scan, ask);
    scan_run(scan);
    if (search->leaders.count)
        return;
    FOR_EACH (const Broker, broker, scan->snapshot->brokers)
        if (snapshot_lists(scan->snapshot, broker->id))
            LIST_ADD(&scan->arena, search->coordinators,
                     (Coordinator){.search = search, .id = broker->id, .address = broker_address(broker)});
    if (!search->coordinators.count)
        note_trouble(scan, search, KAFKA_OK, "no broker is up");
}

static void name_probes(Scan *scan, GroupSearch *search)
{
    size_t count = search->leaders.count;
    if (count > MOST_PROBED || clock_monotonic() < scan->collector->group_probes_at)
        return;
    bool *named = ARENA_ARRAY(&scan->arena, bool, count);
    for (size_t left = count, serial = 0; left && serial < count * TRIES_PER_PROBE; serial++) {
        /* Names in a row would hash to few partitions, where their number is a multiple of 31. */
        const char *name =
            arena_printf(&scan->arena, ANY_NAME "-%" PRIx64, serial * UINT64_C(0x9e3779b97f4a7c15));
        int32_t home = group_home(name, count);
        if (named[home])
            continue;
        named[home] = true;
        left--;
        Coordinator *coordinator = find_coordinator(search, search->leaders.items[home]);
        if (coordinator)
            LIST_ADD(&scan->arena, coordinator->probes, name);
    }
}

static void miss_list(Scan *scan, const Coordinator *coordinator, const Fault *fault)
{
    note_trouble(scan, coordinator->search, fault->code, "broker %d gave no list: %s", coordinator->id,
                 scan_why(scan, coordinator->address, fault));
}

static void on_probes(Scan *scan, PendingCall *pending)
{
    const Coordinator *coordinator = pending->context;
    DescribeGroupsReply reply;
    Fault fault;
    if (!describe_groups_finish(pending->call, &scan->arena, &reply, &fault))
        miss_list(scan, coordinator, &fault);
    FOR_EACH (const DescribedGroup, probe, reply) {
        /* The broker logs each denial. */
        if (kafka_code_is_denial(probe->code))
            scan->collector->group_probes_at = clock_monotonic() + MINUTES(10);
        else if (probe->code != KAFKA_OK)
            note_trouble(scan, coordinator->search, probe->code,
                         "broker %d does not serve all its groups: %s", coordinator->id,
                         kafka_code_text(probe->code).text);
    }
}

static void on_list(Scan *scan, PendingCall *pending)
{
    Coordinator *coordinator = pending->context;
    Fault fault;
    if (list_groups_finish(pending->call, &scan->arena, &coordinator->groups, &fault))
        coordinator->search->listing.answered = true;
    else
        miss_list(scan, coordinator, &fault);
}

static void ask_probes(Scan *scan, Coordinator *coordinator, Route route)
{
    if (!coordinator->probes.count)
        return;
    Call *call =
        describe_groups_start(scan->client, route, coordinator->probes.items, coordinator->probes.count);
    scan_await(scan, (PendingCall){NO_PART, on_probes, coordinator, route.address, .call = call});
}

/* Calls on one lane take turns, in this order. */
static void ask_list(Scan *scan, Coordinator *coordinator)
{
    Route route = scan_route(scan, coordinator->address, LANE_PROBES);
    ask_probes(scan, coordinator, route);
    scan_await(scan, (PendingCall){NO_PART, on_list, coordinator, route.address,
                                   .call = list_groups_start(scan->client, route)});
    ask_probes(scan, coordinator, route);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const PlacedGroup *)a)->listed.name, ((const PlacedGroup *)b)->listed.name);
}

static bool is_at_home(const GroupSearch *search, const PlacedGroup *group)
{
    if (!search->leaders.count)
        return false;
    const Coordinator *home = find_coordinator(
        search, search->leaders.items[group_home(group->listed.name, search->leaders.count)]);
    return home && address_same(home->address, group->coordinator);
}

/* A broker that has not heard of a coordinator's move goes on listing its groups. */
static void merge_lists(Scan *scan, GroupSearch *search)
{
    Listing *listing = &search->listing;
    FOR_EACH (const Coordinator, coordinator, search->coordinators)
        FOR_EACH (const ListedGroup, listed, coordinator->groups)
            LIST_ADD(&scan->arena, listing->groups,
                     (PlacedGroup){*listed, coordinator->address, coordinator->id});
    LIST_SORT(listing->groups, by_name);
    PlacedGroup *groups = listing->groups.items;
    size_t kept = 0;
    for (size_t i = 0; i < listing->groups.count; i++) {
        if (!kept || by_name(&groups[kept - 1], &groups[i]) != 0)
            groups[kept++] = groups[i];
        else if (is_at_home(search, &groups[i]))
            groups[kept - 1] = groups[i];
    }
    listing->groups.count = kept;
}

Listing groups_list(Scan *scan)
{
    GroupSearch search = {0};
    find_coordinators(scan, &search);
    name_probes(scan, &search);
    FOR_EACH (Coordinator, coordinator, search.coordinators)
        ask_list(scan, coordinator);
    scan_run(scan);
    merge_lists(scan, &search);
    return search.listing;
}
