#include "kafka/api/offset_fetch.h"

#include "kafka/request.h"

Call *offset_fetch_start(Client *client, Route route, OffsetFetchAsk ask)
{
    Request request = {.name = "OffsetFetch", .key = API_OFFSET_FETCH, .oldest = 8, .newest = 8};
    Buf *out = &request.bodies[0];
    write_count(out, ask.group_count);
    for (size_t i = 0; i < ask.group_count; i++) {
        write_string(out, ask.groups[i]);
        if (ask.partition_count)
            write_partition_names(out, ask.partitions, ask.partition_count);
        else
            write_null(out);
        write_tags(out);
    }
    write_i8(out, false); /* do not wait for open transactions */
    write_tags(out);
    return call_start(client, route, request);
}

static void read_topic(WireReader *in, FetchedGroup *group)
{
    FetchedOffset commit = {.topic = read_string(in)};
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        commit.partition = read_i32(in);
        commit.offset = read_quantity(in);
        int32_t epoch = read_i32(in);
        commit.epoch = MAX_OF(epoch, UNKNOWN);
        read_skip_bytes(in); /* the consumer's note */
        commit.code = read_i16(in);
        LIST_ADD(in->arena, group->commits, commit);
    }
}

bool offset_fetch_decode(Payload payload, Arena *arena, OffsetFetchReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    OffsetFetchReply found = {0};
    read_i32(in); /* throttle time */
    for (size_t groups = read_count(in); read_more(in, &groups); read_tags(in)) {
        FetchedGroup group = {.group = read_string(in)};
        for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in))
            read_topic(in, &group);
        group.code = read_i16(in);
        LIST_ADD(arena, found, group);
    }
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (OffsetFetchReply){0};
    return sound;
}

bool offset_fetch_finish(Call *call, Arena *arena, OffsetFetchReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (OffsetFetchReply){0};
    return call_end(call,
                    call_await(call, &payload, fault) && offset_fetch_decode(payload, arena, reply, fault));
}

static void write_commit(Buf *out, const void *item, const void *context)
{
    (void)context;
    const OffsetCommitAsk *ask = item;
    write_i32(out, ask->partition);
    write_i64(out, ask->offset);
    write_i32(out, ask->epoch);
    write_string(out, ""); /* the consumer's note */
    write_tags(out);
}

Call *offset_commit_start(Client *client, Route route, const char *group, const OffsetCommitAsk *asks,
                          size_t count)
{
    Request request = {
        .name = "OffsetCommit", .key = API_OFFSET_COMMIT, .oldest = 8, .newest = 8, .changes = true};
    Buf *out = &request.bodies[0];
    write_string(out, group);
    write_i32(out, -1);    /* no generation */
    write_string(out, ""); /* no member id */
    write_null(out);       /* no instance id */
    write_by_topic(out, asks, count, sizeof *asks, write_commit, NULL);
    write_tags(out);
    return call_start(client, route, request);
}

bool offset_commit_decode(Payload payload, Arena *arena, PartitionResults *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    PartitionResults found = {0};
    read_i32(in); /* throttle time */
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        PartitionResult result = {.topic = read_string(in)};
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            result.partition = read_i32(in);
            result.code = read_i16(in);
            LIST_ADD(arena, found, result);
        }
    }
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (PartitionResults){0};
    return sound;
}

bool offset_commit_finish(Call *call, Arena *arena, PartitionResults *reply, Fault *fault)
{
    Payload payload;
    *reply = (PartitionResults){0};
    return call_end(call,
                    call_await(call, &payload, fault) && offset_commit_decode(payload, arena, reply, fault));
}
