#include "kafka/api/create_topics.h"

#include "kafka/request.h"

Call *validate_topic_start(Client *client, Route route, int32_t broker)
{
    Request request = {.name = "CreateTopics", .key = API_CREATE_TOPICS, .oldest = 7, .newest = 7};
    Buf *out = &request.bodies[0];
    write_count(out, 1);
    write_string(out, PROBE_TOPIC);
    write_i32(out, -1); /* partitions, and... */
    write_i16(out, -1); /* ...replication factor: the assignment gives both */
    write_count(out, 1);
    write_i32(out, 0);
    write_ids(out, IDS(broker));
    write_tags(out);
    write_count(out, 0); /* configs */
    write_tags(out);
    write_timeout(out, route.deadline);
    write_i8(out, true); /* validate only */
    write_tags(out);
    return call_start(client, route, request);
}

static void skip_configs(WireReader *in)
{
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        read_skip_bytes(in); /* name */
        read_skip_bytes(in); /* value */
        read_skip(in, 3);    /* read-only, source, sensitive */
    }
}

static void read_reply(WireReader *in, ValidateTopicReply *reply)
{
    reply->code = KAFKA_UNKNOWN_SERVER_ERROR;
    read_i32(in); /* throttle time */
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        read_skip_bytes(in); /* name */
        read_uuid(in);
        reply->code = read_i16(in);
        reply->message = read_message(in);
        read_skip(in, 4 + 2); /* partitions, replication factor */
        skip_configs(in);
    }
}

DEFINE_DECODE_AND_FINISH(validate_topic, ValidateTopicReply, read_reply)
