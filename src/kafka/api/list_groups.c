#include "kafka/api/list_groups.h"

#include "kafka/request.h"

Call *list_groups_start(Client *client, Route route)
{
    Request request = {.name = "ListGroups", .key = API_LIST_GROUPS, .oldest = 4, .newest = 4};
    write_count(&request.bodies[0], 0); /* in any state */
    write_tags(&request.bodies[0]);
    return call_start(client, route, request);
}

static void read_reply(WireReader *in, ListGroupsReply *reply)
{
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        ListedGroup group = {.name = read_string(in)};
        group.is_share = read_string_is(in, "share"); /* the protocol type */
        group.state = read_message(in);
        LIST_ADD(in->arena, *reply, group);
    }
}

DEFINE_DECODE_AND_FINISH(list_groups, ListGroupsReply, read_reply)
