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

static void read_reply(WireReader *in, ListReassignmentsReply *reply)
{
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    in->words = read_message(in);
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        ListedReassignment row = {.topic = read_string(in)};
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            row.partition = read_i32(in);
            row.replicas = read_ids(in);
            row.adding = read_ids(in);
            row.removing = read_ids(in);
            LIST_ADD(in->arena, *reply, row);
        }
    }
}

DEFINE_DECODE_AND_FINISH(list_reassignments, ListReassignmentsReply, read_reply)
