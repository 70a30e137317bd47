#include "kafka/describe_groups.h"

#include "kafka/request.h"

enum {
    GROUP_TEXTS = 4,   /* its id, state, protocol type and protocol */
    MEMBER_FIELDS = 6, /* two ids, the client's id and host, the subscription and the assignment */
};

Call *describe_group_start(Client *client, Route route, const char *group)
{
    Request request = {.name = "DescribeGroups", .key = API_DESCRIBE_GROUPS, .oldest = 5, .newest = 5};
    Buf *out = &request.bodies[0];
    write_count(out, 1);
    write_string(out, group);
    write_i8(out, true); /* include authorized operations */
    write_tags(out);
    return call_start(client, route, request);
}

static void skip_fields(Reader *in, int count)
{
    for (int i = 0; i < count; i++)
        read_skip_bytes(in);
}

bool describe_group_decode(Payload payload, DescribeGroupReply *reply, Fault *fault)
{
    Reader reader = reader_of(payload, NULL), *in = &reader;
    read_i32(in); /* throttle time */
    if (read_count(in) != 1)
        reader_fail(in);
    DescribeGroupReply found = {.code = read_i16(in)};
    skip_fields(in, GROUP_TEXTS);
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in))
        skip_fields(in, MEMBER_FIELDS);
    found.operations = read_i32(in);
    read_tags(in);
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (DescribeGroupReply){0};
    return sound;
}

bool describe_group_finish(Call *call, DescribeGroupReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (DescribeGroupReply){0};
    return call_end(call, call_await(call, &payload, fault) && describe_group_decode(payload, reply, fault));
}
