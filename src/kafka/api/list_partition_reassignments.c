#include "kafka/api/list_partition_reassignments.h"

#include "kafka/request.h"

Call *list_reassignments_start(Client *client, Route route)
{
    Request request = {.name = "ListPartitionReassignments", .key = API_LIST_REASSIGNMENTS};
    Buf *out = &request.bodies[0];
    write_timeout(out, route.deadline);
    write_null(out); /* all topics */
    write_tags(out);
    return call_start(client, route, request);
}

bool list_reassignments_decode(Payload payload, Arena *arena, ListReassignmentsReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    ListReassignmentsReply found = {0};
    read_i32(in); /* throttle time */
    int code = read_i16(in);
    const char *words = read_message(in);
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        ListedReassignment row = {.topic = read_string(in)};
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            row.partition = read_i32(in);
            row.replicas = read_ids(in);
            row.adding = read_ids(in);
            row.removing = read_ids(in);
            LIST_ADD(arena, found, row);
        }
    }
    read_tags(in);
    bool sound = reader_conclude(in, code, words, fault);
    *reply = sound ? found : (ListReassignmentsReply){0};
    return sound;
}

bool list_reassignments_finish(Call *call, Arena *arena, ListReassignmentsReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (ListReassignmentsReply){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              list_reassignments_decode(payload, arena, reply, fault));
}
