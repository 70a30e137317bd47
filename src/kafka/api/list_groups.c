#include "kafka/api/list_groups.h"

#include "kafka/request.h"

Call *list_groups_start(Client *client, Route route)
{
    Request request = {.name = "ListGroups", .key = API_LIST_GROUPS, .oldest = 4, .newest = 4};
    write_count(&request.bodies[0], 0); /* in any state */
    write_tags(&request.bodies[0]);
    return call_start(client, route, request);
}

bool list_groups_decode(Payload payload, Arena *arena, ListGroupsReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    ListGroupsReply found = {0};
    read_i32(in); /* throttle time */
    int code = read_i16(in);
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        ListedGroup group = {.name = read_string(in)};
        group.is_share = read_string_is(in, "share"); /* the protocol type */
        group.state = read_message(in);
        LIST_ADD(arena, found, group);
    }
    read_tags(in);
    bool sound = reader_conclude(in, code, NULL, fault);
    *reply = sound ? found : (ListGroupsReply){0};
    return sound;
}

bool list_groups_finish(Call *call, Arena *arena, ListGroupsReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (ListGroupsReply){0};
    return call_end(call,
                    call_await(call, &payload, fault) && list_groups_decode(payload, arena, reply, fault));
}
