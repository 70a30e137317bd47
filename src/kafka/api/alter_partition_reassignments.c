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

bool alter_reassignments_decode(Payload payload, Arena *arena, PartitionResults *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    read_i32(in); /* throttle time */
    int code = read_i16(in);
    const char *words = read_message(in);
    PartitionResults found = read_partition_results(in);
    read_tags(in);
    bool sound = reader_conclude(in, code, words, fault);
    *reply = sound ? found : (PartitionResults){0};
    return sound;
}

bool alter_reassignments_finish(Call *call, Arena *arena, PartitionResults *reply, Fault *fault)
{
    Payload payload;
    *reply = (PartitionResults){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              alter_reassignments_decode(payload, arena, reply, fault));
}
