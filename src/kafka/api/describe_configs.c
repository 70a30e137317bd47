#include "kafka/api/describe_configs.h"

#include "kafka/request.h"

#include <string.h>

Call *describe_configs_start(Client *client, Route route, DescribeConfigsAsk ask)
{
    Request request = {.name = "DescribeConfigs", .key = API_DESCRIBE_CONFIGS, .oldest = 4, .newest = 4};
    Buf *out = &request.bodies[0];
    write_count(out, ask.resource_count);
    for (size_t i = 0; i < ask.resource_count; i++) {
        write_i8(out, (int)ask.resources[i].type);
        write_string(out, ask.resources[i].name);
        if (ask.key_count)
            write_strings(out, ask.keys, ask.key_count);
        else
            write_null(out);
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

static void read_reply(WireReader *in, DescribeConfigsReply *reply)
{
    read_i32(in); /* throttle time */
    for (size_t resources = read_count(in); read_more(in, &resources); read_tags(in)) {
        ResourceConfig config = {.code = read_i16(in)};
        config.message = read_message(in);
        config.resource = read_resource(in);
        for (size_t entries = read_count(in); read_more(in, &entries); read_tags(in))
            LIST_ADD(in->arena, config.entries, read_entry(in));
        LIST_ADD(in->arena, *reply, config);
    }
}

DEFINE_DECODE_AND_FINISH(describe_configs, DescribeConfigsReply, read_reply)

const ConfigEntry *resource_config_find(const ResourceConfig *config, const char *key)
{
    FOR_EACH (const ConfigEntry, entry, config->entries)
        if (strcmp(entry->key, key) == 0)
            return entry;
    return NULL;
}
