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

void contacts_free(Contacts *contacts)
{
    arena_free(&contacts->arena);
    *contacts = (Contacts){0};
}

Contact *contacts_get(Contacts *contacts, Address address)
{
    FOR_EACH (Contact *, known, contacts->all)
        if (address_same((*known)->address, address))
            return *known;
    Contact *contact = ARENA_NEW(&contacts->arena, Contact);
    contact->address = (Address){arena_strdup(&contacts->arena, address.host), address.port};
    LIST_ADD(&contacts->arena, contacts->all, contact);
    return contact;
}

void contacts_remember(Contacts *contacts, NodeAddressList *list, const NodeAddress *node)
{
    NodeAddress *known = (NodeAddress *)nodes_find(list, node->id);
    if (!known)
        known = LIST_ADD(&contacts->arena, *list, (NodeAddress){.id = node->id});
    if (!address_same(known->address, node->address))
        known->address = contacts_get(contacts, node->address)->address;
    if (!text_equal(known->rack, node->rack))
        known->rack = arena_strdup(&contacts->arena, node->rack);
}

bool contact_is_doubtful(const Contact *contact)
{
    return contact->failed_at > contact->answered_at && clock_monotonic() - contact->failed_at < DOUBT_LASTS;
}

static void watch(Contact *contact, Client *client, int64_t timeout)
{
    if (contact->watch && call_done(contact->watch)) {
        ApiVersions versions;
        Fault fault;
        /* Any outcome but a time-out comes quickly, so the node is worth asking again. */
        if (api_versions_finish(contact->watch, &versions, &fault) || fault.kind != FAULT_TIMEOUT)
            contact->silent = false;
        contact->watch = NULL;
    }
    if (contact->silent && !contact->watch)
        contact->watch =
            api_versions_start(client, (Route){contact->address, LANE_BULK, clock_monotonic() + timeout});
}

void contacts_watch_silent(Contacts *contacts, Client *client, int64_t timeout)
{
    FOR_EACH (Contact *, contact, contacts->all)
        watch(*contact, client, timeout);
}
