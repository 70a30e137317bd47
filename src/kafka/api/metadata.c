#include "kafka/api/metadata.h"

#include "kafka/request.h"

#include <stdlib.h>

enum {
    PARTITION_HEAD = 14, /* bytes: the error code, index, leader and epoch */
    PREFETCH_BYTES = 4096,
    CACHE_LINE = 64,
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

static void read_topic(WireReader *in, MetadataReply *found, size_t *widest)
{
    MetadataTopic topic = {.code = read_i16(in)};
    topic.name = read_string(in);
    topic.id = read_uuid(in);
    topic.internal = read_bool(in);
    topic.partition_count = read_count(in);
    topic.partitions.at = in->at;
    for (size_t left = topic.partition_count; read_more(in, &left); read_tags(in)) {
        read_skip(in, PARTITION_HEAD);
        size_t replicas = read_skip_ids(in);
        size_t isr = read_skip_ids(in);
        size_t offline = read_skip_ids(in);
        found->replica_count += replicas;
        *widest = MAX_OF(*widest, replicas + isr + offline);
    }
    topic.partitions.end = in->at;
    topic.operations = read_i32(in);
    found->partition_count += topic.partition_count;
    LIST_ADD(in->arena, found->topics, topic);
}

bool metadata_decode(Payload payload, Arena *arena, MetadataReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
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
    bool sound = reader_conclude(in, fault);
    *reply = sound ? found : (MetadataReply){0};
    return sound;
}

/* These read what metadata_decode has checked, and so need no WireReader. */
static inline size_t next_count(const uint8_t **at)
{
    uint32_t stored = **at & 0x7f;
    for (int shift = 7; *(*at)++ & 0x80; shift += 7)
        stored |= (uint32_t)(**at & 0x7f) << shift;
    return stored ? stored - 1 : 0;
}

static inline IdList next_ids(const uint8_t **at, int32_t *room)
{
    size_t count = next_count(at);
    for (size_t i = 0; i < count; i++, *at += 4)
        room[i] = (int32_t)load_u32(*at);
    return (IdList){room, count};
}

static __attribute__((noinline)) const uint8_t *past_tags(const uint8_t *at, const uint8_t *end)
{
    WireReader reader = {.at = at, .end = end};
    read_tags(&reader);
    return reader.at;
}

void metadata_prefetch(MetadataCursor cursor)
{
    size_t length = MIN_OF((size_t)(cursor.end - cursor.at), PREFETCH_BYTES);
    for (size_t i = 0; i < length; i += CACHE_LINE)
        __builtin_prefetch(cursor.at + i);
}

bool metadata_next(MetadataCursor *cursor, MetadataPartition *partition)
{
    const uint8_t *head = cursor->at;
    if (head == cursor->end)
        return false;
    partition->code = (int16_t)(head[0] << 8 | head[1]);
    partition->index = (int32_t)load_u32(head + 2);
    partition->leader = (int32_t)load_u32(head + 6);
    partition->leader_epoch = (int32_t)load_u32(head + 10);

    const uint8_t *at = head + PARTITION_HEAD;
    IdList replicas = next_ids(&at, cursor->scratch);
    IdList isr = next_ids(&at, cursor->scratch + replicas.count);
    partition->offline = next_ids(&at, cursor->scratch + replicas.count + isr.count);
    partition->replicas = replicas;
    partition->isr = isr;
    cursor->at = *at ? past_tags(at, cursor->end) : at + 1;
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
