/* Questions that any broker can answer. */
#include "sources/cluster/scan.h"

#include "base/clock.h"

enum {
    BROKERS_TRIED = 3,
};

static void ask_next(Look *look, Errand *errand);

static void on_slow(Look *look, Task *task)
{
    ask_next(look, task->context);
}

static bool is_hopeless(const Fault *fault)
{
    return fault->kind == FAULT_CANCELLED ||
           (fault->kind == FAULT_KAFKA && kafka_code_is_denial(fault->code));
}

static void on_reply(Look *look, Task *task)
{
    Errand *errand = task->context;
    Fault fault = {0};
    if (errand->finish(look, task, errand->context, &fault)) {
        look_drop(look, errand);
        return;
    }
    errand->failed++;
    if (!is_hopeless(&fault)) {
        ask_next(look, errand);
        if (errand->failed < errand->asked)
            return;
    }
    look_drop(look, errand);
    const char *why = look_why(look, task->address, &fault);
    if (errand->give_up)
        errand->give_up(look, errand->context, &fault, why);
    else
        look_failed(look, errand->part, "%s", why);
}

static void ask_next(Look *look, Errand *errand)
{
    int64_t now = clock_monotonic();
    if (errand->asked == errand->via.count || (errand->asked && now >= look->deadline))
        return;
    Address address = errand->via.items[errand->asked++];
    Call *call = errand->start(look, look_route(look, address, errand->lane), errand->context);
    look_await(look, (Task){errand->part, on_reply, errand, address, .call = call});
    /* One alarm is enough: a third broker is for when one of the two has failed outright. */
    if (errand->asked == 1)
        look_await(look, (Task){errand->part, on_slow, errand, .due = now + errand->patience});
}

const void *errand_run(Look *look, Errand errand)
{
    if (!errand.patience)
        errand.patience = look->observer->settings->timeout / 2;
    if (!errand.via.count)
        errand.via = errand_brokers(look);
    Errand *running = arena_copy(&look->arena, &errand, 1, sizeof errand);
    ask_next(look, running);
    return running;
}

static void add_brokers(Look *look, AddressList *list, bool proven)
{
    FOR_EACH (const Broker, broker, look->snapshot->brokers) {
        if (list->count == BROKERS_TRIED)
            return;
        if (broker->state != BROKER_UP)
            continue;
        const Contact *contact = contacts_get(&look->observer->contacts, broker_address(broker));
        if (!contact_is_doubtful(contact) && (contact->answered_at || !proven))
            addresses_add(&look->arena, list, contact->address);
    }
}

AddressList errand_brokers(Look *look)
{
    AddressList list = {0};
    if (look->observer->source.host)
        LIST_ADD(&look->arena, list, look->observer->source);
    add_brokers(look, &list, true);
    add_brokers(look, &list, false);
    return list;
}
