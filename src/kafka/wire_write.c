#include "kafka/wire_write.h"

#include "base/clock.h"
#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

static void write_big_endian(Buf *out, uint64_t value, size_t size)
{
    uint8_t bytes[8];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * (size - 1 - i));
    buf_append(out, bytes, size);
}

void write_i8(Buf *out, int value)
{
    write_big_endian(out, (uint64_t)value, 1);
}

void write_i16(Buf *out, int value)
{
    write_big_endian(out, (uint64_t)value, 2);
}

void write_i32(Buf *out, int32_t value)
{
    write_big_endian(out, (uint64_t)value, 4);
}

void write_i64(Buf *out, int64_t value)
{
    write_big_endian(out, (uint64_t)value, 8);
}

void write_uuid(Buf *out, Uuid id)
{
    buf_append(out, id.bytes, sizeof id.bytes);
}

void write_varint(Buf *out, uint32_t value)
{
    for (; value >= 0x80; value >>= 7)
        write_i8(out, (int)(value & 0x7f) | 0x80);
    write_i8(out, (int)value);
}

void write_count(Buf *out, size_t count)
{
    if (count >= INT32_MAX)
        die("a request is too large to encode");
    write_varint(out, (uint32_t)count + 1);
}

void write_null(Buf *out)
{
    write_varint(out, 0);
}

void write_string(Buf *out, const char *text)
{
    size_t length = strlen(text);
    write_count(out, length);
    buf_append(out, text, length);
}

void write_strings(Buf *out, const char *const *texts, size_t count)
{
    write_count(out, count);
    for (size_t i = 0; i < count; i++)
        write_string(out, texts[i]);
}

void write_ids(Buf *out, IdList list)
{
    write_count(out, list.count);
    FOR_EACH_ID (id, list)
        write_i32(out, id);
}

void write_tags(Buf *out)
{
    write_varint(out, 0);
}

void write_timeout(Buf *out, int64_t deadline)
{
    int64_t now = clock_monotonic();
    write_i32(out, (int32_t)(MIN_OF(MAX_OF(deadline, now + SECONDS(1)), now + MINUTES(10)) - now));
}

static const char *topic_of(const void *item)
{
    return *(const char *const *)item;
}

static int by_topic_then_place(const void *a, const void *b)
{
    const char *left = *(const void *const *)a, *right = *(const void *const *)b;
    int order = strcmp(topic_of(left), topic_of(right));
    return order ? order : COMPARE(left, right);
}

/* How many items from the first on share its topic. */
static size_t run_length(const void *const *sorted, size_t count)
{
    size_t length = 1;
    while (length < count && strcmp(topic_of(sorted[length]), topic_of(sorted[0])) == 0)
        length++;
    return length;
}

void write_by_topic(Buf *out, const void *items, size_t count, size_t size, WriteItem *write_item,
                    const void *context)
{
    const void **sorted = xcalloc(count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (const char *)items + i * size;
    sort_items(sorted, count, sizeof *sorted, by_topic_then_place);

    size_t topics = 0;
    for (size_t i = 0; i < count; i += run_length(sorted + i, count - i))
        topics++;
    write_count(out, topics);
    for (size_t i = 0; i < count;) {
        size_t length = run_length(sorted + i, count - i);
        write_string(out, topic_of(sorted[i]));
        write_count(out, length);
        while (length--)
            write_item(out, sorted[i++], context);
        write_tags(out);
    }
    free(sorted);
}

static void write_partition_number(Buf *out, const void *item, const void *context)
{
    (void)context;
    write_i32(out, ((const PartitionName *)item)->partition);
}

void write_partition_names(Buf *out, const PartitionName *names, size_t count)
{
    write_by_topic(out, names, count, sizeof *names, write_partition_number, NULL);
}
