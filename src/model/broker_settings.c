#include "model/broker_settings.h"

#include "base/parse.h"
#include "base/text.h"
#include "model/throttles.h"

#include <string.h>
#include <strings.h>

#define PROTOCOL_MAP "listener.security.protocol.map"

typedef struct Compared {
    const char *key;
    bool is_list;     /* its order means nothing */
    bool of_listener; /* it decides whether two brokers can talk at all */
} Compared;

static const Compared compared[] = {
    {"advertised.listeners", .is_list = true, .of_listener = true},
    {"listeners", .is_list = true, .of_listener = true},
    {PROTOCOL_MAP, .is_list = true, .of_listener = true},
    {"inter.broker.listener.name", .of_listener = true},
    {"security.inter.broker.protocol", .of_listener = true},
    {"sasl.mechanism.inter.broker.protocol", .of_listener = true},
    {"sasl.enabled.mechanisms", .is_list = true},
    {.key = "inter.broker.protocol.version"},
    {.key = "message.max.bytes"},
    {.key = "replica.fetch.max.bytes"},
    {.key = "replica.fetch.response.max.bytes"},
    {.key = "socket.request.max.bytes"},
    {.key = "replica.lag.time.max.ms"},
    {.key = "replica.fetch.wait.max.ms"},
    {.key = "num.replica.fetchers"},
    {.key = LEADER_THROTTLED_RATE},
    {.key = FOLLOWER_THROTTLED_RATE},
};

const char *broker_config(const Broker *broker, const char *key)
{
    const Config *config = config_find(&broker->configs, key);
    return config && !text_is_blank(config->value) ? config->value : NULL;
}

int64_t config_number(const ConfigList *configs, const char *key)
{
    const Config *config = config_find(configs, key);
    int64_t number;
    return config && parse_int(config->value, 0, INT64_MAX, &number) ? number : UNKNOWN;
}

static StringList entries_of(Arena *arena, const char *list)
{
    StringList entries = {0};
    for (const char *at = list ? list : ""; *(at += strspn(at, ", ")); at += strcspn(at, ", "))
        LIST_ADD(arena, entries, arena_strndup(arena, at, strcspn(at, ", ")));
    return entries;
}

/* Whether an entry, such as NAME://host:port or NAME:SSL, is that listener's. */
static bool is_of_listener(const char *entry, const char *name)
{
    return strcspn(entry, ":") == strlen(name) && strncasecmp(entry, name, strlen(name)) == 0;
}

static bool is_of_any(const char *entry, const StringList *names)
{
    FOR_EACH (const char *const, name, *names)
        if (is_of_listener(entry, *name))
            return true;
    return false;
}

/* Leaves out what differs by design: the addresses, and the listener of a broker that is a controller too. */
static const char *comparable_list(Arena *arena, const Broker *broker, const char *list)
{
    StringList entries = entries_of(arena, list);
    StringList controllers = entries_of(arena, broker_config(broker, "controller.listener.names"));
    strings_sort_distinct(&entries);
    Buf text = {0};
    FOR_EACH (const char *, entry, entries) {
        const char *address = strstr(*entry, "://");
        if (is_of_any(*entry, &controllers))
            continue;
        buf_puts(&text, text.length ? "," : "");
        buf_append(&text, *entry, address ? (size_t)(address - *entry) : strlen(*entry));
    }
    return buf_finish(&text, arena);
}

static const char *comparable(Arena *arena, const Broker *broker, const Compared *row)
{
    const char *value = broker_config(broker, row->key);
    if (!value && text_equal(row->key, "advertised.listeners"))
        value = broker_config(broker, "listeners");
    if (throttle_is_key(SCOPE_BROKER, row->key) && config_number(&broker->configs, row->key) == INT64_MAX)
        return NULL;
    return value && row->is_list ? comparable_list(arena, broker, value) : value;
}

static void add_variant(Arena *arena, Difference *difference, const char *value, int32_t broker)
{
    FOR_EACH (Variant, variant, difference->variants) {
        if (variant->value == value || text_equal(variant->value, value)) {
            variant->brokers = ids_with(arena, variant->brokers, broker);
            return;
        }
    }
    LIST_ADD(arena, difference->variants, (Variant){value, ids_copy(arena, IDS(broker))});
}

static int compare_variants(const void *a, const void *b)
{
    IdList first = ((const Variant *)a)->brokers, second = ((const Variant *)b)->brokers;
    return first.count != second.count ? COMPARE(first.count, second.count)
                                       : COMPARE(first.ids[0], second.ids[0]);
}

static Difference difference_of(Arena *arena, const Snapshot *snapshot, IdList brokers, const Compared *row)
{
    Difference difference = {.key = row->key};
    FOR_EACH_ID (id, brokers)
        add_variant(arena, &difference, comparable(arena, snapshot_broker(snapshot, id), row), id);
    LIST_SORT(difference.variants, compare_variants);
    return difference;
}

Comparison settings_compare(Arena *arena, const Snapshot *snapshot)
{
    Comparison comparison = {0};
    FOR_EACH (const Broker, broker, snapshot->brokers) {
        IdList *list = broker->configs.count > 0 ? &comparison.compared : &comparison.unread;
        if (broker->state != BROKER_DOWN)
            *list = ids_with(arena, *list, broker->id);
    }
    for (const Compared *row = compared; row != compared + COUNT_OF(compared); row++) {
        Difference difference = difference_of(arena, snapshot, comparison.compared, row);
        if (difference.variants.count > 1)
            LIST_ADD(arena, comparison.differences, difference);
    }
    return comparison;
}

StringList listener_keys_to_show(Arena *arena, const Snapshot *snapshot, IdList brokers)
{
    StringList keys = {0};
    for (const Compared *row = compared; row != compared + COUNT_OF(compared); row++) {
        size_t least = text_equal(row->key, "advertised.listeners") ? 1 : 2;
        if (row->of_listener && difference_of(arena, snapshot, brokers, row).variants.count >= least)
            LIST_ADD(arena, keys, row->key);
    }
    return keys;
}

/* Without a name of its own, it is called after its protocol. */
static const char *inter_broker_listener(const Broker *broker)
{
    const char *name = broker_config(broker, "inter.broker.listener.name");
    return name ? name : broker_config(broker, "security.inter.broker.protocol");
}

static const char *advertised(const Broker *broker)
{
    const char *listeners = broker_config(broker, "advertised.listeners");
    return listeners ? listeners : broker_config(broker, "listeners");
}

/* What follows "NAME:" in a list, or NULL. */
static const char *listener_entry(Arena *arena, const char *list, const char *name)
{
    StringList entries = entries_of(arena, list);
    FOR_EACH (const char *, entry, entries)
        if (name && is_of_listener(*entry, name) && strchr(*entry, ':'))
            return strchr(*entry, ':') + 1;
    return NULL;
}

const char *inter_broker_address(Arena *arena, const Broker *broker)
{
    const char *address = listener_entry(arena, advertised(broker), inter_broker_listener(broker));
    /* With no host, Kafka advertises the machine's own name, which the configs do not show. */
    return address && strncmp(address, "//", 2) == 0 && address[2] != ':' ? address + 2 : NULL;
}

const char *listener_mismatch(Arena *arena, const Snapshot *snapshot, int32_t follower_id, int32_t leader_id)
{
    const Broker *follower = snapshot_broker(snapshot, follower_id),
                 *leader = snapshot_broker(snapshot, leader_id);
    const char *name = follower ? inter_broker_listener(follower) : NULL;
    if (!name || !leader || !advertised(leader))
        return NULL;
    if (!listener_entry(arena, advertised(leader), name))
        return arena_printf(arena, "broker %d fetches on listener %s, which broker %d does not advertise",
                            follower_id, name, leader_id);

    const char *spoken = listener_entry(arena, broker_config(follower, PROTOCOL_MAP), name);
    const char *expected = listener_entry(arena, broker_config(leader, PROTOCOL_MAP), name);
    if (spoken && expected && strcasecmp(spoken, expected) != 0)
        return arena_printf(arena, "listener %s is %s on broker %d, and %s on broker %d", name, spoken,
                            follower_id, expected, leader_id);
    return NULL;
}

SizeLimit largest_message(const Snapshot *snapshot)
{
    SizeLimit limit = {UNKNOWN, NULL, NO_NODE};
    FOR_EACH (const Broker, broker, snapshot->brokers) {
        int64_t bytes = config_number(&broker->configs, "message.max.bytes");
        if (bytes > limit.bytes && broker->state != BROKER_DOWN)
            limit = (SizeLimit){bytes, NULL, broker->id};
    }
    FOR_EACH (const Topic, topic, snapshot->topics) {
        int64_t bytes = config_number(&topic->configs, "max.message.bytes");
        if (bytes > limit.bytes)
            limit = (SizeLimit){bytes, topic->name, NO_NODE};
    }
    return limit;
}
