#include "kafka/api/describe_quorum.h"

#include "kafka/request.h"

Call *describe_quorum_start(Client *client, Route route)
{
    Request request = {.name = "DescribeQuorum", .key = API_DESCRIBE_QUORUM, .oldest = 0, .newest = 2};
    Buf *out = &request.bodies[0];
    write_count(out, 1);
    write_string(out, METADATA_LOG);
    write_count(out, 1);
    write_i32(out, 0);
    write_tags(out); /* of the partition, the topic and the request */
    write_tags(out);
    write_tags(out);
    return call_start(client, route, request);
}

static QuorumReplicaList read_replicas(WireReader *in, int version)
{
    QuorumReplicaList replicas = {0};
    for (size_t left = read_node_count(in, MOST_BROKERS); read_more(in, &left); read_tags(in)) {
        QuorumReplica replica = {.id = read_i32(in)};
        if (version >= 2)
            replica.directory = read_uuid(in);
        replica.log_end = read_quantity(in);
        replica.last_fetch = version >= 1 ? read_quantity(in) : UNKNOWN;
        replica.last_caught_up = version >= 1 ? read_quantity(in) : UNKNOWN;
        LIST_ADD(in->arena, replicas, replica);
    }
    return replicas;
}

static NodeAddressList read_endpoints(WireReader *in)
{
    NodeAddressList endpoints = {0};
    for (size_t nodes = read_node_count(in, MOST_IDS); read_more(in, &nodes); read_tags(in)) {
        NodeAddress node = {.id = read_i32(in)};
        for (size_t listeners = read_count(in); read_more(in, &listeners); read_tags(in)) {
            read_skip_bytes(in); /* name */
            Address address = {.host = read_string(in)};
            address.port = (uint16_t)read_i16(in);
            if (!node.address.host)
                node.address = address;
        }
        if (node.address.host)
            LIST_ADD(in->arena, endpoints, node);
    }
    return endpoints;
}

/* The request and its one partition can each carry an error; the first one counts. */
static void read_error(WireReader *in, int version, int *code, const char **words)
{
    int this_code = read_i16(in);
    const char *these_words = version >= 2 ? read_message(in) : NULL;
    if (*code == KAFKA_OK) {
        *code = this_code;
        *words = these_words;
    }
}

bool describe_quorum_decode(Payload payload, Arena *arena, DescribeQuorumReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    DescribeQuorumReply found = {0};
    int code = KAFKA_OK;
    const char *words = NULL;
    bool described = false;
    read_error(in, payload.version, &code, &words);
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        read_skip_bytes(in); /* name */
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            read_i32(in); /* index */
            read_error(in, payload.version, &code, &words);
            found.leader = read_i32(in);
            found.epoch = read_i32(in);
            found.high_watermark = read_quantity(in);
            found.voters = read_replicas(in, payload.version);
            found.observers = read_replicas(in, payload.version);
            described = true;
        }
    }
    if (payload.version >= 2)
        found.endpoints = read_endpoints(in);
    read_tags(in);
    in->failed |= code == KAFKA_OK && !described;
    bool sound = reader_conclude(in, code, words, fault);
    *reply = sound ? found : (DescribeQuorumReply){0};
    return sound;
}

bool describe_quorum_finish(Call *call, Arena *arena, DescribeQuorumReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (DescribeQuorumReply){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              describe_quorum_decode(payload, arena, reply, fault));
}
