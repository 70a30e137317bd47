#include "kafka/api/describe_configs.h"

#include "kafka/request.h"

#include <string.h>

static void write_keys(Buf *out, DescribeConfigsAsk ask)
{
    if (!ask.key_count) {
        write_null(out);
        return;
    }
    write_count(out, ask.key_count);
    for (size_t i = 0; i < ask.key_count; i++)
        write_string(out, ask.keys[i]);
}

Call *describe_configs_start(Client *client, Route route, DescribeConfigsAsk ask)
{
    Request request = {.name = "DescribeConfigs", .key = API_DESCRIBE_CONFIGS, .oldest = 4, .newest = 4};
    Buf *out = &request.bodies[0];
    write_count(out, ask.resource_count);
    for (size_t i = 0; i < ask.resource_count; i++) {
        write_i8(out, (int)ask.resources[i].type);
        write_string(out, ask.resources[i].name);
        write_keys(out, ask);
        write_tags(out);
    }
    write_i8(out, false); /* include synonyms */
    write_i8(out, false); /* include documentation */
    write_tags(out);
    return call_start(client, route, request);
}

static ConfigEntry read_entry(WireReader *in)
{
    ConfigEntry entry = {.key = read_string(in)};
    entry.value = read_nullable_string(in);
    read_bool(in); /* read-only */
    entry.source = (ConfigOrigin)read_u8(in);
    entry.sensitive = read_bool(in);
    for (size_t synonyms = read_count(in); read_more(in, &synonyms); read_tags(in)) {
        read_skip_bytes(in); /* name */
        read_skip_bytes(in); /* value */
        read_u8(in);         /* source */
    }
    read_u8(in);         /* type */
    read_skip_bytes(in); /* documentation */
    return entry;
}

bool describe_configs_decode(Payload payload, Arena *arena, DescribeConfigsReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    DescribeConfigsReply found = {0};
    read_i32(in); /* throttle time */
    for (size_t resources = read_count(in); read_more(in, &resources); read_tags(in)) {
        ResourceConfig config = {.code = read_i16(in)};
        config.message = read_message(in);
        config.resource = read_resource(in);
        for (size_t entries = read_count(in); read_more(in, &entries); read_tags(in))
            LIST_ADD(arena, config.entries, read_entry(in));
        LIST_ADD(arena, found, config);
    }
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (DescribeConfigsReply){0};
    return sound;
}

bool describe_configs_finish(Call *call, Arena *arena, DescribeConfigsReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (DescribeConfigsReply){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              describe_configs_decode(payload, arena, reply, fault));
}

const ConfigEntry *resource_config_find(const ResourceConfig *config, const char *key)
{
    FOR_EACH (const ConfigEntry, entry, config->entries)
        if (strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}
