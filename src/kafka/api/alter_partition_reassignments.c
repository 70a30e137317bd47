#include "kafka/api/alter_partition_reassignments.h"

#include "kafka/request.h"

static void write_reassignment(Buf *out, const void *item, const void *context)
{
    (void)context;
    const ReassignmentAsk *ask = item;
    write_i32(out, ask->partition);
    if (ask->cancel)
        write_null(out);
    else
        write_ids(out, ask->replicas);
    write_tags(out);
}

Call *alter_reassignments_start(Client *client, Route route, const ReassignmentAsk *asks, size_t count)
{
    Request request = {
        .name = "AlterPartitionReassignments", .key = API_ALTER_REASSIGNMENTS, .changes = true};
    Buf *out = &request.bodies[0];
    write_timeout(out, route.deadline);
    write_by_topic(out, asks, count, sizeof *asks, write_reassignment, NULL);
    write_tags(out);
    return call_start(client, route, request);
}

static void read_reply(WireReader *in, PartitionResults *reply)
{
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    in->words = read_message(in);
    *reply = read_partition_results(in);
}

DEFINE_DECODE_AND_FINISH(alter_reassignments, PartitionResults, read_reply)
