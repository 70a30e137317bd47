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
    FetchedOffset fetched = {.topic = read_string(in)};
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        fetched.partition = read_i32(in);
        fetched.offset = read_quantity(in);
        int32_t epoch = read_i32(in);
        fetched.epoch = MAX_OF(epoch, UNKNOWN);
        read_skip_bytes(in); /* the consumer's note */
        fetched.code = read_i16(in);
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
        LIST_ADD(in->arena, *reply, group);
    }
}

DEFINE_DECODE_AND_FINISH(offset_fetch, OffsetFetchReply, read_reply)
