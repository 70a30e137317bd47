#include "kafka/api/describe_log_dirs.h"

#include "kafka/request.h"

Call *describe_log_dirs_start(Client *client, Route route, DescribeLogDirsAsk ask)
{
    Request request = {.name = "DescribeLogDirs", .key = API_DESCRIBE_LOG_DIRS, .oldest = 2, .newest = 5};
    Buf *out = &request.bodies[0];
    if (ask.all_partitions)
        write_null(out);
    else
        write_partition_names(out, ask.partitions, ask.partition_count);
    write_tags(out);
    return call_start(client, route, request);
}

static DescribedLogDir read_dir(WireReader *in)
{
    DescribedLogDir dir = {.code = read_i16(in)};
    dir.path = read_string(in);
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        StoredReplica replica = {.topic = read_string(in)};
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            replica.partition = read_i32(in);
            replica.bytes = read_quantity(in);
            read_i64(in); /* "offset lag", which is not the lag behind the leader */
            replica.future = read_bool(in);
            LIST_ADD(in->arena, dir.replicas, replica);
        }
    }
    dir.total_bytes = in->version >= 4 ? read_quantity(in) : UNKNOWN;
    dir.usable_bytes = in->version >= 4 ? read_quantity(in) : UNKNOWN;
    dir.cordoned = in->version >= 5 && read_bool(in);
    return dir;
}

static void read_reply(WireReader *in, DescribeLogDirsReply *reply)
{
    read_i32(in); /* throttle time */
    in->code = in->version >= 3 ? read_i16(in) : KAFKA_OK;
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in))
        LIST_ADD(in->arena, *reply, read_dir(in));
    /* Every broker has a directory, and this version has no other way to say no. */
    if (in->version < 3 && !reply->count)
        in->code = KAFKA_CLUSTER_AUTHORIZATION_FAILED;
}

DEFINE_DECODE_AND_FINISH(describe_log_dirs, DescribeLogDirsReply, read_reply)
