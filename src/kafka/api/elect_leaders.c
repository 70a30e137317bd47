#include "kafka/api/elect_leaders.h"

#include "kafka/request.h"

Call *elect_leaders_start(Client *client, Route route, ElectLeadersAsk ask)
{
    Request request = {
        .name = "ElectLeaders", .key = API_ELECT_LEADERS, .oldest = 2, .newest = 2, .changes = true};
    Buf *out = &request.bodies[0];
    write_i8(out, (int)ask.type);
    /* A null here would elect for every partition of the cluster. This writes none. */
    write_partition_names(out, ask.partitions, ask.partition_count);
    write_timeout(out, route.deadline);
    write_tags(out);
    return call_start(client, route, request);
}

bool elect_leaders_decode(Payload payload, Arena *arena, PartitionResults *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    read_i32(in); /* throttle time */
    int code = read_i16(in);
    PartitionResults found = read_partition_results(in);
    read_tags(in);
    bool sound = reader_conclude(in, code, found.count ? found.items[0].message : NULL, fault);
    *reply = sound ? found : (PartitionResults){0};
    return sound;
}

bool elect_leaders_finish(Call *call, Arena *arena, PartitionResults *reply, Fault *fault)
{
    Payload payload;
    *reply = (PartitionResults){0};
    return call_end(call,
                    call_await(call, &payload, fault) && elect_leaders_decode(payload, arena, reply, fault));
}
