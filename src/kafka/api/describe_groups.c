#include "kafka/api/describe_groups.h"

#include "kafka/request.h"

enum {
    GROUP_TEXTS = 4,   /* its id, state, protocol type and protocol */
    MEMBER_FIELDS = 6, /* two ids, the client's id and host, the subscription and the assignment */
};

Call *describe_groups_start(Client *client, Route route, const char *const *groups, size_t count)
{
    Request request = {.name = "DescribeGroups", .key = API_DESCRIBE_GROUPS, .oldest = 5, .newest = 5};
    Buf *out = &request.bodies[0];
    write_count(out, count);
    for (size_t i = 0; i < count; i++)
        write_string(out, groups[i]);
    write_i8(out, true); /* include authorized operations */
    write_tags(out);
    return call_start(client, route, request);
}

static void skip_fields(WireReader *in, int count)
{
    for (int i = 0; i < count; i++)
        read_skip_bytes(in);
}

bool describe_groups_decode(Payload payload, Arena *arena, DescribeGroupsReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    DescribeGroupsReply found = {0};
    read_i32(in); /* throttle time */
    for (size_t groups = read_count(in); read_more(in, &groups); read_tags(in)) {
        DescribedGroup group = {.code = read_i16(in)};
        skip_fields(in, GROUP_TEXTS);
        for (size_t members = read_count(in); read_more(in, &members); read_tags(in))
            skip_fields(in, MEMBER_FIELDS);
        group.operations = read_i32(in);
        LIST_ADD(arena, found, group);
    }
    if (!found.count)
        reader_fail(in);
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (DescribeGroupsReply){0};
    return sound;
}

bool describe_groups_finish(Call *call, Arena *arena, DescribeGroupsReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (DescribeGroupsReply){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              describe_groups_decode(payload, arena, reply, fault));
}
