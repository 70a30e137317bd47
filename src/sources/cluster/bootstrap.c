/* Finding a broker to ask. */
#include "sources/cluster/parts.h"

#include "base/buf.h"
#include "base/clock.h"
#include "sources/cluster/bootstrap_error.h"

enum {
    HEAD_START = 100, /* milliseconds in which the last source may answer before all others are asked */
    KNOWN_TRIED = 8,  /* brokers from earlier looks that are asked beside the bootstrap addresses */
    REASONS_SHOWN = 3,
};

typedef struct Search {
    AddressList asked;
    bool found;
    NodeAddressList brokers;
    StringList reasons;
    const char *unusable; /* what is wrong with the settings, which is the same for every address */
} Search;

static void ask_everyone(Look *look, Task *task);

static void on_hello(Look *look, Task *task)
{
    Search *search = task->context;
    MetadataReply reply;
    Fault fault;
    bool answered = metadata_finish(task->call, &look->arena, &reply, &fault);
    metadata_release(&reply);
    if (search->found)
        return;

    if (answered && reply.brokers.count) {
        search->found = true;
        search->brokers = reply.brokers;
        look->observer->source = contacts_get(&look->observer->contacts, task->address)->address;
        look_excuse(look, search);
        return;
    }
    if (!answered && fault.kind == FAULT_SETTINGS)
        search->unusable = arena_strdup(&look->arena, fault.message);
    complaint_refine(look->client, task->address, answered, &fault);
    LIST_ADD(&look->arena, search->reasons,
             complaint_text(&look->arena, look->observer->settings, task->address, &fault));
    ask_everyone(look, task);
}

static void ask(Look *look, Search *search, Address address)
{
    size_t before = search->asked.count;
    addresses_add(&look->arena, &search->asked, address);
    if (search->asked.count == before)
        return;
    Call *call = metadata_start(look->client, look_route(look, address, LANE_MAIN), (MetadataAsk){0});
    look_await(look, (Task){NO_PART, on_hello, search, address, .call = call});
}

static void ask_everyone(Look *look, Task *task)
{
    Search *search = task->context;
    if (search->found)
        return;
    FOR_EACH (const Address, address, look->observer->settings->brokers)
        ask(look, search, *address);

    /* The bootstrap addresses may all be of brokers that have died since. */
    Contacts *contacts = &look->observer->contacts;
    size_t limit = look->observer->settings->brokers.count + KNOWN_TRIED;
    FOR_EACH (const NodeAddress, broker, contacts->brokers)
        if (search->asked.count < limit && !contact_is_doubtful(contacts_get(contacts, broker->address)))
            ask(look, search, broker->address);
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

bool source_find(Look *look, NodeAddressList *brokers, Error *error)
{
    Search *search = ARENA_NEW(&look->arena, Search);
    Task widen = {NO_PART, ask_everyone, search, .due = clock_monotonic() + HEAD_START};
    if (look->observer->source.host) {
        ask(look, search, look->observer->source);
        look_await(look, widen);
    } else {
        ask_everyone(look, &widen);
    }
    look_run(look);
    *brokers = search->brokers;
    return search->found || fail(search, error);
}
