#include "kafka/api/offset_commit.h"

#include "kafka/request.h"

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

static void read_reply(WireReader *in, PartitionResults *reply)
{
    read_i32(in); /* throttle time */
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        PartitionResult result = {.topic = read_string(in)};
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            result.partition = read_i32(in);
            result.code = read_i16(in);
            LIST_ADD(in->arena, *reply, result);
        }
    }
}

DEFINE_DECODE_AND_FINISH(offset_commit, PartitionResults, read_reply)
