#include "kafka/wire_read.h"

#include <string.h>

WireReader reader_of(Payload payload, Arena *arena)
{
    static const uint8_t nothing[1];
    const uint8_t *bytes = payload.bytes ? payload.bytes : nothing;
    return (WireReader){
        .at = bytes, .end = bytes + payload.length, .arena = arena, .version = payload.version};
}

bool reader_conclude(const WireReader *in, Fault *fault)
{
    if (in->failed || reader_left(in)) {
        if (fault)
            *fault = (Fault){.stage = STAGE_READY, .sent = true};
        if (in->limit_broken)
            return fault_set(fault, FAULT_PROTOCOL, "the reply lists more nodes than the limit of %zu",
                             in->limit_broken);
        return fault_set(fault, FAULT_PROTOCOL, "the reply is malformed");
    }
    return in->code == KAFKA_OK || fault_refused(fault, in->code, in->words);
}

uint32_t read_long_varint(WireReader *in)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
        uint8_t byte = read_u8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80 && value <= UINT32_MAX)
            return in->failed ? 0 : (uint32_t)value;
    }
    reader_fail(in);
    return 0;
}

int64_t read_i64(WireReader *in)
{
    return read_skip(in, 8) ? (int64_t)((uint64_t)load_u32(in->at - 8) << 32 | load_u32(in->at - 4)) : 0;
}

int64_t read_quantity(WireReader *in)
{
    int64_t value = read_i64(in);
    return value < 0 ? UNKNOWN : value;
}

Uuid read_uuid(WireReader *in)
{
    Uuid id = {0};
    if (read_skip(in, sizeof id.bytes))
        memcpy(id.bytes, in->at - sizeof id.bytes, sizeof id.bytes);
    return id;
}

const char *read_nullable_string(WireReader *in)
{
    uint32_t stored = read_varint(in);
    const char *text = (const char *)in->at;
    return stored && read_skip(in, stored - 1) ? arena_strndup(in->arena, text, stored - 1) : NULL;
}

const char *read_string(WireReader *in)
{
    const char *text = read_nullable_string(in);
    if (!text)
        reader_fail(in);
    return text ? text : "";
}

const char *read_message(WireReader *in)
{
    const char *text = read_nullable_string(in);
    return text && *text ? text : NULL;
}

void read_skip_bytes(WireReader *in)
{
    read_skip(in, read_count(in));
}

bool read_string_is(WireReader *in, const char *text)
{
    size_t length = read_count(in);
    return read_skip(in, length) && length == strlen(text) && memcmp(in->at - length, text, length) == 0;
}

size_t read_skip_long_ids(WireReader *in)
{
    size_t count = read_node_count(in, MOST_IDS);
    return read_skip(in, count * 4) ? count : 0;
}

IdList read_ids(WireReader *in)
{
    size_t count = read_skip_ids(in);
    const uint8_t *bytes = in->at - count * 4;
    if (!count)
        return (IdList){0};
    int32_t *ids = ARENA_ARRAY(in->arena, int32_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = (int32_t)load_u32(bytes + i * 4);
    return (IdList){ids, count};
}

Resource read_resource(WireReader *in)
{
    Resource resource = {.type = (ResourceType)read_u8(in)};
    resource.name = read_string(in);
    return resource;
}

NodeAddress read_node(WireReader *in)
{
    NodeAddress node = {.id = read_i32(in)};
    node.address.host = read_string(in);
    node.address.port = read_i32(in);
    node.rack = read_nullable_string(in);
    return node;
}

PartitionResults read_partition_results(WireReader *in)
{
    PartitionResults results = {0};
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        PartitionResult result = {.topic = read_string(in)};
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            result.partition = read_i32(in);
            result.code = read_i16(in);
            result.message = read_message(in);
            LIST_ADD(in->arena, results, result);
        }
    }
    return results;
}

WireReader read_tags_keeping(WireReader *in, uint32_t tag)
{
    WireReader kept = {.at = in->end, .end = in->end, .arena = in->arena};
    for (size_t left = read_varint(in); read_more(in, &left);) {
        uint32_t found = read_varint(in);
        uint32_t length = read_varint(in);
        if (read_skip(in, length) && found == tag) {
            kept.at = in->at - length;
            kept.end = in->at;
        }
    }
    return kept;
}
