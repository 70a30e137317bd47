#include "kafka/metadata.h"

#include "kafka/request.h"

#include <stdlib.h>

enum {
    PARTITION_HEAD = 14, /* bytes: the error code, index, leader and epoch */
    PREFETCH_BYTES = 512,
};

Call *metadata_start(Client *client, Route route, MetadataAsk ask)
{
    Request request = {.name = "Metadata", .key = API_METADATA, .oldest = 11, .newest = 11};
    Buf *out = &request.bodies[0];
    if (ask.all_topics) {
        write_null(out);
    } else {
        write_count(out, ask.topic_count);
        for (size_t i = 0; i < ask.topic_count; i++) {
            write_uuid(out, (Uuid){0});
            write_string(out, ask.topics[i]);
            write_tags(out);
        }
    }
    write_i8(out, false); /* allow auto-creation */
    write_i8(out, ask.with_operations);
    write_tags(out);
    return call_start(client, route, request);
}

/* Steps past one partition, and returns how many ids its three lists hold. */
static size_t skip_partition(Reader *in)
{
    size_t ids = 0;
    read_skip(in, PARTITION_HEAD);
    for (int list = 0; list < 3; list++)
        ids += read_skip_ids(in);
    read_tags(in);
    return ids;
}

static void read_topic(Reader *in, MetadataReply *found, size_t *widest)
{
    MetadataTopic topic = {.code = read_i16(in)};
    topic.name = read_string(in);
    topic.id = read_uuid(in);
    topic.internal = read_bool(in);
    topic.partition_count = read_count(in);
    topic.partitions.at = in->at;
    for (size_t left = topic.partition_count; read_more(in, &left);) {
        size_t ids = skip_partition(in);
        found->id_count += ids;
        *widest = MAX_OF(*widest, ids);
    }
    topic.partitions.end = in->at;
    topic.operations = read_i32(in);
    found->partition_count += topic.partition_count;
    LIST_ADD(in->arena, found->topics, topic);
}

bool metadata_decode(Payload payload, Arena *arena, MetadataReply *reply, Fault *fault)
{
    Reader reader = reader_of(payload, arena), *in = &reader;
    MetadataReply found = {.size = payload.length};
    read_i32(in); /* throttle time */
    for (size_t left = read_node_count(in, MOST_BROKERS); read_more(in, &left); read_tags(in))
        LIST_ADD(arena, found.brokers, read_node(in));
    found.cluster_id = read_nullable_string(in);
    found.controller = read_i32(in);
    size_t widest = 0;
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in))
        read_topic(in, &found, &widest);
    read_tags(in);

    int32_t *scratch = ARENA_ARRAY(arena, int32_t, in->failed ? 0 : widest);
    FOR_EACH (MetadataTopic, topic, found.topics)
        topic->partitions.scratch = scratch;
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (MetadataReply){0};
    return sound;
}

static inline IdList read_ids_into(Reader *in, int32_t **room)
{
    size_t count = read_skip_ids(in);
    int32_t *ids = *room;
    *room += count;
    const uint8_t *bytes = in->at - count * 4;
    for (size_t i = 0; i < count; i++)
        ids[i] = (int32_t)load_u32(bytes + i * 4);
    return (IdList){ids, count};
}

bool metadata_next(MetadataCursor *cursor, MetadataPartition *partition)
{
    if (cursor->at == cursor->end)
        return false;
    Reader reader = {.at = cursor->at, .end = cursor->end}, *in = &reader;
    /* Topics are visited by name, which is not their order in memory. */
    __builtin_prefetch(in->at + MIN_OF(reader_left(in), PREFETCH_BYTES));
    partition->code = read_i16(in);
    partition->index = read_i32(in);
    partition->leader = read_i32(in);
    partition->leader_epoch = read_i32(in);
    int32_t *room = cursor->scratch;
    partition->replicas = read_ids_into(in, &room);
    partition->isr = read_ids_into(in, &room);
    partition->offline = read_ids_into(in, &room);
    read_tags(in);
    cursor->at = in->at;
    return true;
}

bool metadata_finish(Call *call, Arena *arena, MetadataReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (MetadataReply){0};
    bool sound = call_await(call, &payload, fault) && metadata_decode(payload, arena, reply, fault);
    if (sound && reply->partition_count)
        reply->storage = call_take_storage(call);
    return call_end(call, sound);
}

void metadata_release(MetadataReply *reply)
{
    free(reply->storage);
    reply->storage = NULL;
}
