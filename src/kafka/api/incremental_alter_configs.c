#include "kafka/api/incremental_alter_configs.h"

#include "kafka/request.h"

#include <string.h>

static int by_resource(const void *a, const void *b)
{
    const Resource *left = &((const ConfigEdit *)a)->resource, *right = &((const ConfigEdit *)b)->resource;
    return left->type != right->type ? COMPARE(left->type, right->type) : strcmp(left->name, right->name);
}

/* How many edits from the first on share its resource. */
static size_t run_length(const ConfigEdit *sorted, size_t count)
{
    size_t length = 1;
    while (length < count && by_resource(&sorted[length], &sorted[0]) == 0)
        length++;
    return length;
}

static void write_resource(Buf *out, const ConfigEdit *edits, size_t count)
{
    write_i8(out, (int)edits->resource.type);
    write_string(out, edits->resource.name);
    write_count(out, count);
    for (const ConfigEdit *edit = edits; edit < edits + count; edit++) {
        write_string(out, edit->key);
        write_i8(out, (int)edit->operation);
        if (edit->operation == CONFIG_DELETE || !edit->value)
            write_null(out);
        else
            write_string(out, edit->value);
        write_tags(out);
    }
    write_tags(out);
}

Call *alter_configs_start(Client *client, Route route, AlterConfigsAsk ask)
{
    Arena scratch = {0};
    size_t count = ask.edit_count, resources = 0;
    ConfigEdit *sorted = arena_copy(&scratch, ask.edits, count, sizeof *sorted);
    sort_items(sorted, count, sizeof *sorted, by_resource);
    for (size_t i = 0; i < count; i += run_length(sorted + i, count - i))
        resources++;

    Request request = {.name = "IncrementalAlterConfigs",
                       .key = API_ALTER_CONFIGS,
                       .oldest = 1,
                       .newest = 1,
                       .changes = !ask.validate_only};
    Buf *out = &request.bodies[0];
    write_count(out, resources);
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(sorted + i, count - i);
        write_resource(out, sorted + i, length);
    }
    write_i8(out, ask.validate_only);
    write_tags(out);
    arena_free(&scratch);
    return call_start(client, route, request);
}

static void read_reply(WireReader *in, AlterConfigsReply *reply)
{
    read_i32(in); /* throttle time */
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        ResourceResult result = {.code = read_i16(in)};
        result.message = read_message(in);
        result.resource = read_resource(in);
        LIST_ADD(in->arena, *reply, result);
    }
}

DEFINE_DECODE_AND_FINISH(alter_configs, AlterConfigsReply, read_reply)
