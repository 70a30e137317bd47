#include "kafka/api/describe_groups.h"

#include "kafka/request.h"

enum {
    GROUP_TEXTS = 3,    /* after its id: its state, protocol type and protocol */
    MEMBER_IDS = 2,     /* before the client's id */
    MEMBER_DETAILS = 3, /* after it: the host, the subscription and the assignment */
};

Call *describe_groups_start(Client *client, Route route, const char *const *groups, size_t count)
{
    Request request = {.name = "DescribeGroups", .key = API_DESCRIBE_GROUPS, .oldest = 5, .newest = 5};
    Buf *out = &request.bodies[0];
    write_strings(out, groups, count);
    write_i8(out, true); /* include authorized operations */
    write_tags(out);
    return call_start(client, route, request);
}

static void skip_fields(WireReader *in, int count)
{
    for (int i = 0; i < count; i++)
        read_skip_bytes(in);
}

static void read_reply(WireReader *in, DescribeGroupsReply *reply)
{
    read_i32(in); /* throttle time */
    for (size_t groups = read_count(in); read_more(in, &groups); read_tags(in)) {
        DescribedGroup group = {.code = read_i16(in)};
        group.name = read_string(in);
        skip_fields(in, GROUP_TEXTS);
        for (size_t members = read_count(in); read_more(in, &members); read_tags(in)) {
            skip_fields(in, MEMBER_IDS);
            const char *client = read_nullable_string(in);
            if (client && *client)
                LIST_ADD(in->arena, group.clients, client);
            skip_fields(in, MEMBER_DETAILS);
        }
        group.operations = read_i32(in);
        LIST_ADD(in->arena, *reply, group);
    }
    if (!reply->count)
        reader_fail(in);
}

DEFINE_DECODE_AND_FINISH(describe_groups, DescribeGroupsReply, read_reply)
