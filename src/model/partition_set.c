#include "model/partition_set.h"

#include "base/buf.h"
#include "base/parse.h"

#include <string.h>

/* Ends `text` at the separator, and returns what follows it; NULL if it has none. */
static char *cut(char *text, char separator)
{
    char *rest = strchr(text, separator);
    if (rest)
        *rest++ = '\0';
    return rest;
}

static bool parse_ranges(Arena *arena, const char *topic, char *text, PartitionSet *set)
{
    for (char *rest; text; text = rest) {
        rest = cut(text, ',');
        const char *end = cut(text, '-');
        int64_t first, last;
        if (!parse_int(text, 0, INT32_MAX, &first) || !parse_int(end ? end : text, first, INT32_MAX, &last))
            return false;
        LIST_ADD(arena, *set, (PartitionRange){topic, (int32_t)first, (int32_t)last});
    }
    return true;
}

bool partition_set_parse(Arena *arena, const char *text, PartitionSet *set, Error *error)
{
    *set = (PartitionSet){0};
    for (char *topic = arena_strdup(arena, text), *rest; topic; topic = rest) {
        rest = cut(topic, '/');
        char *ranges = cut(topic, ':');
        if (!*topic || strchr(topic, ','))
            return FAIL(error, STATUS_BAD_INPUT,
                        "\"%s\" is not a topic: put one / between topics, as in orders:0-5,9/payments",
                        topic);
        if (!ranges)
            LIST_ADD(arena, *set, (PartitionRange){topic, UNKNOWN, UNKNOWN});
        else if (!parse_ranges(arena, topic, ranges, set))
            return FAIL(error, STATUS_BAD_INPUT,
                        "the partitions of \"%s\" are not numbers and rising ranges, as in "
                        "orders:0-5,9/payments",
                        topic);
    }
    return true;
}

/* Where in Snapshot.partitions the topic's partitions from this index on begin. */
static size_t place_from(const Snapshot *snapshot, const Topic *topic, int32_t index)
{
    const Partition *exact = snapshot_partition(snapshot, topic->name, index);
    size_t place = exact ? (size_t)(exact - snapshot->partitions.items) : topic->first;
    while (place < topic->first + topic->count && snapshot->partitions.items[place].index < index)
        place++;
    return place;
}

const bool *partition_set_members(Arena *arena, const Snapshot *snapshot, PartitionSet set)
{
    bool *members = ARENA_ARRAY(arena, bool, snapshot->partitions.count);
    FOR_EACH (const PartitionRange, range, set) {
        const Topic *topic = snapshot_topic(snapshot, range->topic);
        if (!topic)
            continue;
        int32_t last = range->last == UNKNOWN ? INT32_MAX : range->last;
        for (size_t i = place_from(snapshot, topic, MAX_OF(range->first, 0));
             i < topic->first + topic->count && snapshot->partitions.items[i].index <= last; i++)
            members[i] = true;
    }
    return members;
}

static void put_ranges(Buf *text, const Partition *partitions, const bool *members, size_t count)
{
    char separator = ':';
    for (size_t i = 0; i < count; i++) {
        if (!members[i])
            continue;
        size_t first = i;
        while (i + 1 < count && members[i + 1] && partitions[i + 1].index - 1 == partitions[i].index)
            i++;
        buf_printf(text, "%c%d", separator, partitions[first].index);
        if (i > first)
            buf_printf(text, "-%d", partitions[i].index);
        separator = ',';
    }
}

const char *partition_set_text(Arena *arena, const Snapshot *snapshot, PartitionList partitions)
{
    Arena scratch = {0};
    bool *members = ARENA_ARRAY(&scratch, bool, snapshot->partitions.count);
    size_t *counts = ARENA_ARRAY(&scratch, size_t, snapshot->topics.count);
    FOR_EACH (const Partition *const, partition, partitions) {
        bool *member = &members[*partition - snapshot->partitions.items];
        counts[(*partition)->topic] += !*member;
        *member = true;
    }

    Buf text = {0};
    for (size_t i = 0; i < snapshot->topics.count; i++) {
        const Topic *topic = &snapshot->topics.items[i];
        if (counts[i] == 0)
            continue;
        buf_printf(&text, "%s%s", text.length ? "/" : "", topic->name);
        if (counts[i] < topic->count)
            put_ranges(&text, &snapshot->partitions.items[topic->first], &members[topic->first],
                       topic->count);
    }
    arena_free(&scratch);
    return buf_finish(&text, arena);
}
