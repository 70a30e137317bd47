#include "sources/cluster/node_cache.h"

#include "base/clock.h"
#include "base/text.h"
#include "kafka/api_versions.h"

#include <string.h>

#define DOUBT_LASTS SECONDS(10)

bool address_same(Address a, Address b)
{
    return a.port == b.port && text_equal(a.host, b.host);
}

void addresses_add(Arena *arena, AddressList *list, Address address)
{
    FOR_EACH (const Address, other, *list)
        if (address_same(*other, address))
            return;
    LIST_ADD(arena, *list, address);
}

const char *address_label(Arena *arena, Address address)
{
    return arena_strdup(arena, fmt_address(address.host, address.port).text);
}

const NodeAddress *nodes_find(const NodeAddressList *nodes, int32_t id)
{
    FOR_EACH (const NodeAddress, node, *nodes)
        if (node->id == id)
            return node;
    return NULL;
}

void node_cache_free(NodeCache *cache)
{
    arena_free(&cache->arena);
    *cache = (NodeCache){0};
}

CachedNode *node_cache_get(NodeCache *cache, Address address)
{
    FOR_EACH (CachedNode *, known, cache->all)
        if (address_same((*known)->address, address))
            return *known;
    CachedNode *cached = ARENA_NEW(&cache->arena, CachedNode);
    cached->address = (Address){arena_strdup(&cache->arena, address.host), address.port};
    LIST_ADD(&cache->arena, cache->all, cached);
    return cached;
}

void node_cache_remember(NodeCache *cache, NodeAddressList *list, const NodeAddress *node)
{
    NodeAddress *known = (NodeAddress *)nodes_find(list, node->id);
    if (!known)
        known = LIST_ADD(&cache->arena, *list, (NodeAddress){.id = node->id});
    if (!address_same(known->address, node->address))
        known->address = node_cache_get(cache, node->address)->address;
    if (!text_equal(known->rack, node->rack))
        known->rack = arena_strdup(&cache->arena, node->rack);
}

bool node_is_doubtful(const CachedNode *cached)
{
    return cached->failed_at > cached->answered_at && clock_monotonic() - cached->failed_at < DOUBT_LASTS;
}

static void watch(CachedNode *cached, Client *client, int64_t timeout)
{
    if (cached->watch && call_done(cached->watch)) {
        ApiVersions versions;
        Fault fault;
        /* Any outcome but a time-out comes quickly, so the node is worth asking again. */
        if (api_versions_finish(cached->watch, &versions, &fault) || fault.kind != FAULT_TIMEOUT)
            cached->silent = false;
        cached->watch = NULL;
    }
    if (cached->silent && !cached->watch)
        cached->watch =
            api_versions_start(client, (Route){cached->address, LANE_BULK, clock_monotonic() + timeout});
}

void node_cache_watch_silent(NodeCache *cache, Client *client, int64_t timeout)
{
    FOR_EACH (CachedNode *, cached, cache->all)
        watch(*cached, client, timeout);
}
