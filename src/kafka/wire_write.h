/* Writes Kafka's flexible encoding. */
#pragma once

#include "base/buf.h"
#include "kafka/types.h"

void write_i8(Buf *out, int value);
void write_i16(Buf *out, int value);
void write_i32(Buf *out, int32_t value);
void write_i64(Buf *out, int64_t value);
void write_uuid(Buf *out, Uuid id);
void write_varint(Buf *out, uint32_t value);
/* The length of an array. It cannot write a null, which many requests take to mean "everything". */
void write_count(Buf *out, size_t count);
/* A null array or string. */
void write_null(Buf *out);
void write_string(Buf *out, const char *text);
void write_strings(Buf *out, const char *const *texts, size_t count);
void write_ids(Buf *out, IdList list);
/* Ends a structure, with no tagged fields. */
void write_tags(Buf *out);
/* How long the node may work on a request, so that it stops about when the caller does. */
void write_timeout(Buf *out, int64_t deadline);

typedef void WriteItem(Buf *out, const void *item, const void *context);

/* Writes an array of topics, each a name and an array of its items in the order given. The items are structs
 * of `size` bytes whose first member is the topic's name. */
void write_by_topic(Buf *out, const void *items, size_t count, size_t size, WriteItem *write_item,
                    const void *context);
/* The same, where an item is just a partition's number. */
void write_partition_names(Buf *out, const PartitionName *names, size_t count);
