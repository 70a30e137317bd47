#include "kafka/api/describe_share_group_offsets.h"

#include "kafka/request.h"

Call *share_offsets_start(Client *client, Route route, const char *const *groups, size_t count)
{
    Request request = {
        .name = "DescribeShareGroupOffsets", .key = API_DESCRIBE_SHARE_OFFSETS, .oldest = 0, .newest = 0};
    Buf *out = &request.bodies[0];
    write_count(out, count);
    for (size_t i = 0; i < count; i++) {
        write_string(out, groups[i]);
        write_null(out);
        write_tags(out);
    }
    write_tags(out);
    return call_start(client, route, request);
}

static void read_topic(WireReader *in, FetchedGroup *group)
{
    FetchedOffset fetched = {.topic = read_string(in)};
    read_uuid(in);
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        fetched.partition = read_i32(in);
        fetched.offset = read_quantity(in);
        /* Kafka also gives 0 for an offset that was set by hand, so that epoch shows nothing. */
        int32_t epoch = read_i32(in);
        fetched.epoch = epoch > 0 ? epoch : UNKNOWN;
        fetched.code = read_i16(in);
        read_skip_bytes(in); /* the code, in words */
        LIST_ADD(in->arena, group->commits, fetched);
    }
}

static void read_reply(WireReader *in, OffsetFetchReply *reply)
{
    read_i32(in); /* throttle time */
    for (size_t groups = read_count(in); read_more(in, &groups); read_tags(in)) {
        FetchedGroup group = {.group = read_string(in)};
        for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in))
            read_topic(in, &group);
        group.code = read_i16(in);
        read_skip_bytes(in); /* the code, in words */
        LIST_ADD(in->arena, *reply, group);
    }
}

DEFINE_DECODE_AND_FINISH(share_offsets, OffsetFetchReply, read_reply)
