#include "sources/cluster/voters.h"

#include "base/clock.h"
#include "base/parse.h"
#include "sources/cluster/parts.h"

#include <string.h>

#define STATIC_VOTERS "controller.quorum.voters"
#define BOOTSTRAP_VOTERS "controller.quorum.bootstrap.servers"

/* A firewall often hides the controllers, so they get only a part of the time-out. */
Route voter_route(Scan *scan, Address address, Lane lane)
{
    int64_t patience = MAX_OF(SECONDS(1), scan->collector->settings->timeout / 3);
    return scan_route_within(scan, address, lane, patience);
}

static bool parse_voter(char *item, NodeAddress *voter)
{
    int64_t id = NO_NODE, port;
    char *at = strchr(item, '@'), *colon = strrchr(item, ':');
    char *host = at ? at + 1 : item;
    if (!colon || colon <= host)
        return false;
    *colon = '\0';
    if (at)
        *at = '\0';
    if ((at && !parse_int(item, 0, INT32_MAX, &id)) || !parse_int(colon + 1, 1, UINT16_MAX, &port))
        return false;
    if (*host == '[' && colon[-1] == ']') {
        host++;
        colon[-1] = '\0';
    }
    *voter = (NodeAddress){.id = (int32_t)id, .address = {host, (int)port}};
    return true;
}

NodeAddressList voters_parse(Arena *arena, const char *text)
{
    NodeAddressList voters = {0};
    while (text && *(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ", ");
        NodeAddress voter;
        if (parse_voter(arena_strndup(arena, text, length), &voter))
            LIST_ADD(arena, voters, voter);
        text += length;
    }
    return voters;
}

QuorumNode *voters_get(Snapshot *snapshot, int32_t id)
{
    FOR_EACH (QuorumNode, voter, snapshot->quorum.voters)
        if (voter->id == id)
            return voter;
    return LIST_ADD(&snapshot->arena, snapshot->quorum.voters, quorum_node(id));
}

static void on_probe(Scan *scan, PendingCall *pending)
{
    QuorumNode *voter = voters_get(scan->snapshot, *(const int32_t *)pending->context);
    VoterProbeReply reply;
    Fault fault;
    if (voter_probe_finish(pending->call, &reply, &fault)) {
        voter->reach = REACH_YES;
        voter->epoch = reply.epoch;
        voter->leader = reply.leader;
        return;
    }
    bool silent = fault.kind == FAULT_NETWORK || fault.kind == FAULT_TIMEOUT;
    voter->reach = silent ? REACH_NO : fault.kind == FAULT_KAFKA ? REACH_YES : REACH_UNKNOWN;
    voter->error = arena_strdup(&scan->snapshot->arena, scan_why(scan, pending->address, &fault));
    scan_suspect(scan, pending->address, &fault);
}

void voters_meet(Scan *scan, const NodeAddress *node)
{
    QuorumNode *voter = voters_get(scan->snapshot, node->id);
    if (!node->address.host || !*node->address.host || node->address.port <= 0)
        return;
    NodeCache *cache = &scan->collector->cache;
    node_cache_remember(cache, &cache->voters, node);
    client_meet_controller(scan->client, node->address);
    if (voter->host)
        return;
    voter->host = arena_strdup(&scan->snapshot->arena, node->address.host);
    voter->port = node->address.port;

    Address address = {voter->host, voter->port};
    Call *call = voter_probe_start(scan->client, voter_route(scan, address, LANE_PROBES));
    int32_t *id = arena_copy(&scan->arena, &node->id, 1, sizeof node->id);
    scan_await(scan, (PendingCall){PART_QUORUM, on_probe, id, address, .call = call});
}

/* The longest list of controllers so far. */
typedef struct VoterSearch {
    size_t count;
    Address source;
} VoterSearch;

static void report_stranger(Scan *scan, Address address)
{
    scan_failed(scan, PART_QUORUM, "the controller at %s belongs to another cluster",
                address_label(&scan->arena, address));
}

/* Where the controllers differ, the cluster is the brokers', or else the one with the most controllers. */
static void on_controllers(Scan *scan, PendingCall *pending)
{
    Snapshot *snapshot = scan->snapshot;
    VoterSearch *longest = pending->context;
    DescribeClusterReply reply;
    Fault fault;
    if (!describe_cluster_finish(pending->call, &scan->arena, &reply, &fault)) {
        scan_suspect(scan, pending->address, &fault);
        return;
    }
    if (snapshot->cluster_id && reply.cluster_id && strcmp(reply.cluster_id, snapshot->cluster_id) != 0) {
        bool prevails = !scan->collector->source.host && longest->count && reply.nodes.count > longest->count;
        report_stranger(scan, prevails ? longest->source : pending->address);
        if (!prevails)
            return;
        snapshot->cluster_id = NULL;
    }
    if (!snapshot->cluster_id)
        snapshot->cluster_id = arena_strdup(&snapshot->arena, reply.cluster_id);
    if (reply.nodes.count > longest->count)
        *longest = (VoterSearch){reply.nodes.count, pending->address};
    FOR_EACH (const NodeAddress, node, reply.nodes)
        voters_meet(scan, node);
    /* One list is enough, unless it may be that of a controller which was formatted on its own. */
    if (reply.nodes.count > 1)
        scan_drop(scan, longest);
}

/* A dynamic quorum is configured by addresses alone, and a controller tells whose they are. */
static void ask_controllers(Scan *scan, AddressList controllers)
{
    VoterSearch *longest = ARENA_NEW(&scan->arena, VoterSearch);
    FOR_EACH (const Address, address, controllers) {
        Call *call = describe_cluster_start(scan->client, voter_route(scan, *address, LANE_PROBES),
                                            ENDPOINTS_CONTROLLERS);
        scan_await(scan, (PendingCall){PART_QUORUM, on_controllers, longest, *address, .call = call});
    }
}

static NodeAddressList configured(Scan *scan, const ResourceConfig *config, const char *key)
{
    const ConfigEntry *entry = resource_config_find(config, key);
    return voters_parse(&scan->arena, entry ? entry->value : NULL);
}

static Call *start_configs(Scan *scan, Route route, void *context)
{
    (void)context;
    static const char *const keys[] = {STATIC_VOTERS, BOOTSTRAP_VOTERS};
    Resource self = {RESOURCE_BROKER, ""};
    FOR_EACH (const Broker, broker, scan->snapshot->brokers)
        if (broker->state != BROKER_DOWN && address_same(broker_address(broker), route.address))
            self.name = arena_printf(&scan->arena, "%d", broker->id);
    return describe_configs_start(scan->client, route, (DescribeConfigsAsk){&self, 1, keys, COUNT_OF(keys)});
}

static bool finish_configs(Scan *scan, const PendingCall *pending, void *context, Fault *fault)
{
    const OnController *on_controller = context;
    DescribeConfigsReply reply;
    if (!describe_configs_finish(pending->call, &scan->arena, &reply, fault))
        return false;
    if (reply.count != 1)
        return fault_set(fault, FAULT_PROTOCOL, "the reply left the configs out");

    NodeAddressList voters = configured(scan, reply.items, STATIC_VOTERS);
    NodeAddressList bootstrap = configured(scan, reply.items, BOOTSTRAP_VOTERS);
    if (!voters.count && !bootstrap.count)
        return fault_set(fault, FAULT_PROTOCOL, "the broker names no controller");
    AddressList controllers = {0};
    FOR_EACH (const NodeAddress, voter, voters)
        if (voter->id != NO_NODE)
            voters_meet(scan, voter);
    FOR_EACH (const NodeAddress, node, bootstrap)
        LIST_ADD(&scan->arena, controllers, node->address);
    if (!voters.count)
        ask_controllers(scan, controllers);
    NodeAddressList named = voters.count ? voters : bootstrap;
    for (size_t i = 0; on_controller->run && i < named.count; i++)
        on_controller->run(scan, named.items[i].address, on_controller->context);
    return true;
}

/* The quorum's leader may still name the voters, so this is not yet a failure of the part. */
static void do_without(Scan *scan, void *context, const Fault *fault, const char *why)
{
    (void)scan, (void)context, (void)fault, (void)why;
}

void voters_ask(Scan *scan, OnController on_controller)
{
    ask_controllers(scan, scan->collector->settings->controllers);
    if (scan->collector->source.host)
        scan_ask_any(scan, (AnyBrokerRequest){
                               PART_QUORUM, LANE_CONFIGS, forwarding_patience(scan), .start = start_configs,
                               .finish = finish_configs, .give_up = do_without,
                               .context = arena_copy(&scan->arena, &on_controller, 1, sizeof on_controller)});
}
