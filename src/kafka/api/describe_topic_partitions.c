#include "kafka/api/describe_topic_partitions.h"

#include "kafka/request.h"

/* The byte before a structure that may be null. */
enum {
    ABSENT = 0xff,
    PRESENT = 1,
};

Call *describe_partitions_start(Client *client, Route route, DescribePartitionsAsk ask)
{
    Request request = {.name = "DescribeTopicPartitions", .key = API_DESCRIBE_PARTITIONS};
    Buf *out = &request.bodies[0];
    write_count(out, ask.topic_count);
    for (size_t i = 0; i < ask.topic_count; i++) {
        write_string(out, ask.topics[i]);
        write_tags(out);
    }
    write_i32(out, ask.limit > 0 ? ask.limit : INT32_MAX);
    write_i8(out, ask.cursor.topic ? PRESENT : ABSENT);
    if (ask.cursor.topic) {
        write_string(out, ask.cursor.topic);
        write_i32(out, ask.cursor.partition);
        write_tags(out);
    }
    write_tags(out);
    return call_start(client, route, request);
}

static void read_topic(WireReader *in, DescribePartitionsReply *found)
{
    DescribedPartition row = {
        .code = read_i16(in), .partition = UNKNOWN, .leader = NO_NODE, .leader_epoch = UNKNOWN};
    row.topic = read_string(in);
    row.topic_id = read_uuid(in);
    read_bool(in); /* internal */
    if (row.code != KAFKA_OK) {
        LIST_ADD(in->arena, found->partitions, row);
        found->listed++;
    }
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        row.code = read_i16(in);
        row.partition = read_i32(in);
        row.leader = read_i32(in);
        row.leader_epoch = read_i32(in);
        found->listed++;
        if (row.leader >= 0) {
            for (int list = 0; list < 5; list++)
                read_skip_ids(in);
            continue;
        }
        row.replicas = read_ids(in);
        row.isr = read_ids(in);
        row.elr = read_ids(in);
        row.last_known_elr = read_ids(in);
        row.offline = read_ids(in);
        LIST_ADD(in->arena, found->partitions, row);
    }
    read_i32(in); /* authorized operations */
}

static void read_reply(WireReader *in, DescribePartitionsReply *reply)
{
    read_i32(in); /* throttle time */
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in))
        read_topic(in, reply);
    if (read_u8(in) != ABSENT) {
        reply->next.topic = read_string(in);
        reply->next.partition = read_i32(in);
        read_tags(in);
    }
}

DEFINE_DECODE_AND_FINISH(describe_partitions, DescribePartitionsReply, read_reply)
