#include "sources/cluster/known_addresses.h"

#include "config/address.h"
#include "journal/addresses.h"

/* By where a connection really goes, since clusters behind tunnels may advertise the same names. */
static void add(Arena *arena, StringList *list, const Settings *settings, Address address)
{
    Address actual = address_map_lookup(&settings->address_map, address);
    LIST_ADD(arena, *list, address_join(arena, &(AddressList){.items = &actual, .count = 1}));
}

static StringList named(Arena *arena, const Settings *settings)
{
    StringList list = {0};
    FOR_EACH (const Address, address, settings->brokers)
        add(arena, &list, settings, *address);
    FOR_EACH (const Address, address, settings->controllers)
        add(arena, &list, settings, *address);
    return list;
}

bool known_addresses_save(const Settings *settings, const Snapshot *snapshot)
{
    Arena arena = {0};
    StringList list = named(&arena, settings);
    FOR_EACH (const Broker, broker, snapshot->brokers)
        if (broker->state == BROKER_UP && broker->host)
            add(&arena, &list, settings, (Address){broker->host, broker->port});
    bool saved = addresses_remember(settings->state_dir, &list, snapshot->cluster_id);
    arena_free(&arena);
    return saved;
}

StringList known_addresses_clusters(Arena *arena, const Settings *settings)
{
    StringList list = named(arena, settings);
    return addresses_clusters(arena, settings->state_dir, &list);
}
