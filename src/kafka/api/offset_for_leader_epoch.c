#include "kafka/api/offset_for_leader_epoch.h"

#include "kafka/request.h"

static void write_partition(Buf *out, const void *item, const void *context)
{
    (void)context;
    const EpochEndAsk *ask = item;
    write_i32(out, ask->partition);
    write_i32(out, -1); /* whatever the leader's present epoch is */
    write_i32(out, ask->epoch);
    write_tags(out);
}

Call *epoch_ends_start(Client *client, Route route, const EpochEndAsk *asks, size_t count)
{
    Request request = {
        .name = "OffsetForLeaderEpoch", .key = API_OFFSET_FOR_LEADER_EPOCH, .oldest = 4, .newest = 4};
    Buf *out = &request.bodies[0];
    write_i32(out, -1); /* as a consumer */
    write_by_topic(out, asks, count, sizeof *asks, write_partition, NULL);
    write_tags(out);
    return call_start(client, route, request);
}

bool epoch_ends_decode(Payload payload, Arena *arena, EpochEndsReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    EpochEndsReply found = {0};
    read_i32(in); /* throttle time */
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        EpochEndRow row = {.topic = read_string(in)};
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            row.code = read_i16(in);
            row.partition = read_i32(in);
            read_i32(in); /* the nearest epoch that the log has */
            row.end = read_quantity(in);
            LIST_ADD(arena, found, row);
        }
    }
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (EpochEndsReply){0};
    return sound;
}

bool epoch_ends_finish(Call *call, Arena *arena, EpochEndsReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (EpochEndsReply){0};
    return call_end(call,
                    call_await(call, &payload, fault) && epoch_ends_decode(payload, arena, reply, fault));
}
