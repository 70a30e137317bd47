/* Reads Kafka's flexible encoding. A read past the end fails the reader for good and yields zeroes, so a
 * decoder reads straight through and checks once, with reader_conclude. */
#pragma once

#include "kafka/types.h"

typedef struct WireReader {
    const uint8_t *at, *end;
    Arena *arena; /* for strings and lists */
    int version;
    int code;          /* the error code of the whole reply, which the decoder notes here */
    const char *words; /* beside that code, or NULL */
    bool failed;
    size_t limit_broken; /* if that is why it failed */
} WireReader;

WireReader reader_of(Payload payload, Arena *arena);
/* True if the reply was whole, with nothing left over, and its code is no error. */
bool reader_conclude(const WireReader *in, Fault *fault);

static inline void reader_fail(WireReader *in)
{
    in->failed = true;
    in->at = in->end;
}

static inline size_t reader_left(const WireReader *in)
{
    return (size_t)(in->end - in->at);
}

/* Steps past `length` bytes. False if there are not so many. */
static inline bool read_skip(WireReader *in, size_t length)
{
    if (length > reader_left(in))
        reader_fail(in);
    else
        in->at += length;
    return !in->failed;
}

static inline uint32_t load_u32(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static inline uint8_t read_u8(WireReader *in)
{
    return read_skip(in, 1) ? in->at[-1] : 0;
}

static inline bool read_bool(WireReader *in)
{
    return read_u8(in) != 0;
}

static inline int16_t read_i16(WireReader *in)
{
    return (int16_t)(read_skip(in, 2) ? in->at[-2] << 8 | in->at[-1] : 0);
}

static inline int32_t read_i32(WireReader *in)
{
    return read_skip(in, 4) ? (int32_t)load_u32(in->at - 4) : 0;
}

uint32_t read_long_varint(WireReader *in);

static inline uint32_t read_varint(WireReader *in)
{
    return in->at != in->end && *in->at < 0x80 ? *in->at++ : read_long_varint(in);
}

/* The length of an array, checked against the bytes left. Null counts as empty. */
static inline size_t read_count(WireReader *in)
{
    uint32_t stored = read_varint(in);
    size_t count = stored ? stored - 1 : 0;
    if (count > reader_left(in))
        reader_fail(in);
    return in->failed ? 0 : count;
}

/* The same for an array of nodes or their ids, which may have at most `limit`. */
static inline size_t read_node_count(WireReader *in, size_t limit)
{
    size_t count = read_count(in);
    if (count <= limit)
        return count;
    in->limit_broken = limit;
    reader_fail(in);
    return 0;
}

size_t read_skip_long_ids(WireReader *in); /* behind read_skip_ids */

/* Steps past an array of ids, and returns its length: 0 if it is cut short. */
static inline size_t read_skip_ids(WireReader *in)
{
    /* A large reply is nearly all short lists, and one check covers such a list and its count. */
    size_t count = in->at != in->end ? *in->at - 1U : SIZE_MAX;
    if (count < 0x7f && count * 4 < reader_left(in)) {
        in->at += 1 + count * 4;
        return count;
    }
    return read_skip_long_ids(in);
}

/* for (size_t left = read_count(in); read_more(in, &left);) visits an array, and stops at a failure. */
static inline bool read_more(const WireReader *in, size_t *left)
{
    return !in->failed && (*left)-- > 0;
}

int64_t read_i64(WireReader *in);
/* An offset, size or time: whatever is negative becomes UNKNOWN. */
int64_t read_quantity(WireReader *in);
Uuid read_uuid(WireReader *in);
const char *read_nullable_string(WireReader *in);
/* Never NULL: a null fails the reader. */
const char *read_string(WireReader *in);
/* The words beside an error code; NULL if there are none. */
const char *read_message(WireReader *in);
/* Steps past a string or a run of bytes. */
void read_skip_bytes(WireReader *in);
/* Whether the next string is `text`. */
bool read_string_is(WireReader *in, const char *text);
/* Of nodes, so at most MOST_IDS. */
IdList read_ids(WireReader *in);
Resource read_resource(WireReader *in);
/* The id, host, port and rack that Metadata and DescribeCluster share. */
NodeAddress read_node(WireReader *in);
/* The topics, with a code and a message for each partition, that answer a change. */
PartitionResults read_partition_results(WireReader *in);

/* Each structure ends in tagged fields. These skip all but one, for which they return a reader that is
 * empty if the field is absent; or them all. */
WireReader read_tags_keeping(WireReader *in, uint32_t tag);

static inline void read_tags(WireReader *in)
{
    if (in->at != in->end && *in->at == 0)
        in->at++;
    else
        read_tags_keeping(in, 0);
}
