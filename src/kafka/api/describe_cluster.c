#include "kafka/api/describe_cluster.h"

#include "kafka/request.h"

static Call *start(Client *client, Route route, EndpointType type, bool with_operations)
{
    bool brokers = type == ENDPOINTS_BROKERS;
    Request request = {.name = "DescribeCluster",
                       .key = API_DESCRIBE_CLUSTER,
                       .oldest = brokers ? 0 : 1,
                       .newest = brokers ? 2 : 1};
    for (int version = request.oldest; version <= request.newest; version++) {
        Buf *out = &request.bodies[version - request.oldest];
        write_i8(out, with_operations);
        if (version >= 1)
            write_i8(out, (int)type);
        if (version >= 2)
            write_i8(out, true); /* include fenced brokers */
        write_tags(out);
    }
    return call_start(client, route, request);
}

Call *describe_cluster_start(Client *client, Route route, EndpointType type)
{
    return start(client, route, type, false);
}

Call *describe_cluster_start_with_operations(Client *client, Route route)
{
    return start(client, route, ENDPOINTS_BROKERS, true);
}

static void read_reply(WireReader *in, DescribeClusterReply *reply)
{
    reply->lists_fenced = in->version >= 2;
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    in->words = read_nullable_string(in);
    if (in->version >= 1)
        read_u8(in); /* endpoint type */
    reply->cluster_id = read_string(in);
    reply->controller = read_i32(in);
    for (size_t left = read_node_count(in, MOST_BROKERS); read_more(in, &left); read_tags(in)) {
        NodeAddress node = read_node(in);
        node.fenced = reply->lists_fenced && read_bool(in);
        LIST_ADD(in->arena, reply->nodes, node);
    }
    reply->operations = read_i32(in);
}

DEFINE_DECODE_AND_FINISH(describe_cluster, DescribeClusterReply, read_reply)
