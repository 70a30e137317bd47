/* Finding a broker to ask. */
#include "sources/cluster/parts.h"

#include "base/buf.h"
#include "base/clock.h"
#include "sources/cluster/bootstrap_error.h"

enum {
    HEAD_START = 100, /* milliseconds in which the last source may answer before all others are asked */
    KNOWN_TRIED = 8,  /* brokers from earlier scans that are asked beside the bootstrap addresses */
    REASONS_SHOWN = 3,
};

typedef struct Search {
    AddressList asked;
    bool found;
    NodeAddressList brokers;
    StringList reasons;
    const char *unusable; /* what is wrong with the settings, which is the same for every address */
} Search;

static void ask_everyone(Scan *scan, PendingCall *pending);

static void on_hello(Scan *scan, PendingCall *pending)
{
    Search *search = pending->context;
    MetadataReply reply;
    Fault fault;
    bool answered = metadata_finish(pending->call, &scan->arena, &reply, &fault);
    metadata_release(&reply);
    if (search->found)
        return;

    if (answered && reply.brokers.count) {
        search->found = true;
        search->brokers = reply.brokers;
        scan->collector->source = node_cache_get(&scan->collector->cache, pending->address)->address;
        scan_excuse(scan, search);
        return;
    }
    if (!answered && fault.kind == FAULT_SETTINGS)
        search->unusable = arena_strdup(&scan->arena, fault.message);
    bootstrap_error_refine(scan->client, pending->address, answered, &fault);
    LIST_ADD(&scan->arena, search->reasons,
             bootstrap_error_text(&scan->arena, scan->collector->settings, pending->address, &fault));
    ask_everyone(scan, pending);
}

static void ask(Scan *scan, Search *search, Address address)
{
    size_t before = search->asked.count;
    addresses_add(&scan->arena, &search->asked, address);
    if (search->asked.count == before)
        return;
    Call *call = metadata_start(scan->client, scan_route(scan, address, LANE_MAIN), (MetadataAsk){0});
    scan_await(scan, (PendingCall){NO_PART, on_hello, search, address, .call = call});
}

static void ask_everyone(Scan *scan, PendingCall *pending)
{
    Search *search = pending->context;
    if (search->found)
        return;
    FOR_EACH (const Address, address, scan->collector->settings->brokers)
        ask(scan, search, *address);

    /* The bootstrap addresses may all be of brokers that have died since. */
    NodeCache *cache = &scan->collector->cache;
    size_t limit = scan->collector->settings->brokers.count + KNOWN_TRIED;
    FOR_EACH (const NodeAddress, broker, cache->brokers)
        if (search->asked.count < limit && !node_is_doubtful(node_cache_get(cache, broker->address)))
            ask(scan, search, broker->address);
}

static bool fail(const Search *search, Error *error)
{
    if (search->unusable)
        return FAIL(error, STATUS_BAD_INPUT, "%s", search->unusable);
    Buf text = {0};
    for (size_t i = 0; i < MIN_OF(search->reasons.count, REASONS_SHOWN); i++)
        buf_printf(&text, "%s%s", i ? "; " : "", search->reasons.items[i]);
    if (search->reasons.count > REASONS_SHOWN)
        buf_printf(&text, "; and %zu more", search->reasons.count - REASONS_SHOWN);
    error_set(error, STATUS_FAILED, "no broker answers: %s",
              text.length ? buf_text(&text) : "no address was given");
    buf_free(&text);
    return false;
}

bool bootstrap_find(Scan *scan, NodeAddressList *brokers, Error *error)
{
    Search *search = ARENA_NEW(&scan->arena, Search);
    PendingCall widen = {NO_PART, ask_everyone, search, .due = clock_monotonic() + HEAD_START};
    if (scan->collector->source.host) {
        ask(scan, search, scan->collector->source);
        scan_await(scan, widen);
    } else {
        ask_everyone(scan, &widen);
    }
    scan_run(scan);
    *brokers = search->brokers;
    return search->found || fail(search, error);
}
