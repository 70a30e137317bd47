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

static void read_reply(WireReader *in, PartitionResults *reply)
{
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    *reply = read_partition_results(in);
    in->words = reply->count ? reply->items[0].message : NULL;
}

DEFINE_DECODE_AND_FINISH(elect_leaders, PartitionResults, read_reply)
