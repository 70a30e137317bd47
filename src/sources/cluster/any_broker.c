/* Questions that any broker can answer. */
#include "sources/cluster/scan.h"

#include "base/clock.h"

enum {
    BROKERS_TRIED = 3,
};

static void ask_next(Scan *scan, AnyBrokerRequest *ask);

static void on_slow(Scan *scan, PendingCall *pending)
{
    ask_next(scan, pending->context);
}

static bool is_hopeless(const Fault *fault)
{
    return fault->kind == FAULT_CANCELLED ||
           (fault->kind == FAULT_KAFKA && kafka_code_is_denial(fault->code));
}

static void on_reply(Scan *scan, PendingCall *pending)
{
    AnyBrokerRequest *ask = pending->context;
    Fault fault = {0};
    if (ask->finish(scan, pending, ask->context, &fault)) {
        scan_drop(scan, ask);
        return;
    }
    ask->failed++;
    if (!is_hopeless(&fault)) {
        ask_next(scan, ask);
        if (ask->failed < ask->asked)
            return;
    }
    scan_drop(scan, ask);
    const char *why = scan_why(scan, pending->address, &fault);
    if (ask->give_up)
        ask->give_up(scan, ask->context, &fault, why);
    else
        scan_failed(scan, ask->part, "%s", why);
}

static void ask_next(Scan *scan, AnyBrokerRequest *ask)
{
    int64_t now = clock_monotonic();
    if (ask->asked == ask->via.count || (ask->asked && now >= scan->deadline))
        return;
    Address address = ask->via.items[ask->asked++];
    Call *call = ask->start(scan, scan_route(scan, address, ask->lane), ask->context);
    scan_await(scan, (PendingCall){ask->part, on_reply, ask, address, .call = call});
    /* One alarm is enough: a third broker is for when one of the two has failed outright. */
    if (ask->asked == 1)
        scan_await(scan, (PendingCall){ask->part, on_slow, ask, .due = now + ask->patience});
}

const void *scan_ask_any(Scan *scan, AnyBrokerRequest ask)
{
    if (!ask.patience)
        ask.patience = scan->collector->settings->timeout / 2;
    if (!ask.via.count)
        ask.via = scan_any_brokers(scan);
    AnyBrokerRequest *running = arena_copy(&scan->arena, &ask, 1, sizeof ask);
    ask_next(scan, running);
    return running;
}

static void add_brokers(Scan *scan, AddressList *list, bool proven)
{
    FOR_EACH (const Broker, broker, scan->snapshot->brokers) {
        if (list->count == BROKERS_TRIED)
            return;
        if (broker->state != BROKER_UP)
            continue;
        const CachedNode *cached = node_cache_get(&scan->collector->cache, broker_address(broker));
        if (!node_is_doubtful(cached) && (cached->answered_at || !proven))
            addresses_add(&scan->arena, list, cached->address);
    }
}

AddressList scan_any_brokers(Scan *scan)
{
    AddressList list = {0};
    if (scan->collector->source.host)
        LIST_ADD(&scan->arena, list, scan->collector->source);
    add_brokers(scan, &list, true);
    add_brokers(scan, &list, false);
    return list;
}
