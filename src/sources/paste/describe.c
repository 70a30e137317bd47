/* kafka-topics --describe. Its lines are "Key: value" pairs, whose order and number vary with the version. */
#include "sources/paste/readers.h"

#include "base/parse.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

typedef enum Key {
    KEY_TOPIC,
    KEY_PARTITION,
    KEY_LEADER,
    KEY_REPLICAS,
    KEY_ISR,
    KEY_ELR,
    KEY_LAST_ELR,
    KEY_ADDING,
    KEY_REMOVING,
    KEY_OFFLINE,
    KEY_OBSERVERS,
    KEY_ID,
    KEY_COUNT,
    KEY_FACTOR,
    KEY_CONFIGS,
    KEY_DELETING,
    KEY_OTHER,
} Key;

static const char *const key_names[KEY_OTHER] = {
    [KEY_TOPIC] = "Topic:",
    [KEY_PARTITION] = "Partition:",
    [KEY_LEADER] = "Leader:",
    [KEY_REPLICAS] = "Replicas:",
    [KEY_ISR] = "Isr:",
    [KEY_ELR] = "Elr:",
    [KEY_LAST_ELR] = "LastKnownElr:",
    [KEY_ADDING] = "Adding Replicas:",
    [KEY_REMOVING] = "Removing Replicas:",
    [KEY_OFFLINE] = "Offline:",
    [KEY_OBSERVERS] = "Observers:",
    [KEY_ID] = "TopicId:",
    [KEY_COUNT] = "PartitionCount:",
    [KEY_FACTOR] = "ReplicationFactor:",
    [KEY_CONFIGS] = "Configs:",
    [KEY_DELETING] = "MarkedForDeletion:",
};

typedef struct Pairs {
    char *values[KEY_OTHER + 1]; /* NULL for a key that is not there */
    Key last;
    bool repeats; /* two rows have run together */
} Pairs;

/* The length of the key that starts at `at`, or 0. */
static size_t key_at(const char *at, Key *key)
{
    if (!isupper((unsigned char)*at))
        return 0;
    for (*key = 0; *key < KEY_OTHER; ++*key)
        if (*at == *key_names[*key] && text_starts_with(at, key_names[*key]))
            return strlen(key_names[*key]);
    size_t length = 0;
    while (isalpha((unsigned char)at[length]))
        length++;
    return at[length] == ':' ? length + 1 : 0;
}

/* Splits the row that starts at `at`, and returns the next on a line that has lost its newlines, or NULL. */
static char *split(char *at, Pairs *pairs)
{
    *pairs = (Pairs){.values[KEY_TOPIC] = at + strlen(key_names[KEY_TOPIC])};
    char *next = NULL;
    for (at = pairs->values[KEY_TOPIC]; !next && (at = strchr(at, ' '));) {
        Key key = KEY_OTHER;
        size_t length = key_at(++at, &key);
        if (length == 0)
            continue;
        at[-1] = '\0';
        if (key == KEY_TOPIC) {
            next = at;
            continue;
        }
        at += length;
        pairs->repeats = pairs->repeats || (key != KEY_OTHER && pairs->values[key]);
        pairs->values[pairs->last = key] = at;
    }
    for (Key key = 0; key < KEY_OTHER; key++)
        if (pairs->values[key])
            pairs->values[key] = token_trim(pairs->values[key]);
    return next;
}

static bool shows(const Pairs *pairs, Key key)
{
    return pairs->values[key] && !text_equal(pairs->values[key], "N/A");
}

static bool read_ids(Paste *paste, const Pairs *pairs, Key key, IdList *list)
{
    char *at = pairs->values[key];
    return !shows(pairs, key) || (token_ids(&paste->arena, &at, list) && *at == '\0');
}

static bool read_detail(Paste *paste, const Pairs *pairs, PastedRow *row)
{
    PartitionDetail detail = {
        .eligible_known = shows(pairs, KEY_ELR), .unhealthy_since = UNKNOWN, .last_high_watermark = UNKNOWN};
    const struct {
        Key key;
        IdList *list;
    } lists[] = {
        {KEY_ELR, &detail.eligible},
        {KEY_LAST_ELR, &detail.last_leader},
        {KEY_ADDING, &detail.adding},
        {KEY_REMOVING, &detail.removing},
        {KEY_OFFLINE, &detail.offline_replicas},
        {KEY_OBSERVERS, &detail.observers},
    };
    bool tells = detail.eligible_known && row->leader == NO_NODE;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!read_ids(paste, pairs, lists[i].key, lists[i].list))
            return false;
        tells = tells || lists[i].list->count > 0;
    }
    row->detail = tells ? arena_copy(&paste->arena, &detail, 1, sizeof detail) : NULL;
    return true;
}

/* A lone number, such as the output of wc, can be taken for the end of a wrapped list. */
static bool stays_among_replicas(const PastedRow *row)
{
    const PartitionDetail *detail = row->detail;
    return ids_subset(row->isr, row->replicas) &&
           (!detail || (ids_subset(detail->last_leader, row->replicas) &&
                        ids_subset(detail->offline_replicas, row->replicas)));
}

static bool read_partition(Paste *paste, const Pairs *pairs, PastedRow row)
{
    int64_t index = 0, leader = NO_NODE;
    const char *led_by = pairs->values[KEY_LEADER];
    if (!parse_int(pairs->values[KEY_PARTITION], 0, INT32_MAX, &index) ||
        !(text_equal(led_by, "none") || parse_int(led_by, NO_NODE, INT32_MAX, &leader)) ||
        !shows(pairs, KEY_ISR))
        return false;
    row.index = (int32_t)index;
    row.leader = (int32_t)leader;
    if (leader == NO_NODE && text_equal(pairs->values[KEY_DELETING], "true"))
        paste_gap(paste, "topic %s is marked for deletion, which may be why it has no leader", row.topic);

    /* A version that prints the ELR does so on every row. */
    bool has_elr = pairs->values[KEY_LAST_ELR] != NULL;
    if (!has_elr && (pairs->values[KEY_ELR] || (paste->unended && paste->ends_with_elr)))
        return false;
    paste->ends_with_elr = has_elr;
    paste->shows_reassignments = paste->shows_reassignments || has_elr || pairs->values[KEY_ADDING];
    row.may_be_cut = paste->unended && pairs->last == KEY_ISR;
    return read_ids(paste, pairs, KEY_REPLICAS, &row.replicas) && read_ids(paste, pairs, KEY_ISR, &row.isr) &&
           read_detail(paste, pairs, &row) && (!paste->rejoined || stays_among_replicas(&row)) &&
           paste_add_row(paste, row);
}

static bool read_heading(Paste *paste, const Pairs *pairs, PastedRow row)
{
    int64_t count = 0;
    if (!parse_int(pairs->values[KEY_COUNT], 0, INT32_MAX, &count))
        return false;
    row.partition_count = (int32_t)count;
    row.configs = arena_strdup(&paste->arena, pairs->values[KEY_CONFIGS]);
    paste->shows_reassignments = uuid_parse(pairs->values[KEY_ID], &row.id) || paste->shows_reassignments;
    return paste_add_row(paste, row);
}

static bool read_row(Paste *paste, const Pairs *pairs)
{
    PastedRow row = {.topic = pairs->values[KEY_TOPIC], .index = UNKNOWN};
    if (pairs->repeats || (pairs->values[KEY_COUNT] && pairs->values[KEY_PARTITION]))
        return false;
    return pairs->values[KEY_COUNT] ? read_heading(paste, pairs, row) : read_partition(paste, pairs, row);
}

/* Enough of a row to be missed. A title such as "Topic: orders" is not. */
static bool is_piece_of_row(const char *line)
{
    return (strstr(line, "Topic:") && strstr(line, " Partition")) || strstr(line, "Isr:") ||
           strstr(line, "Elr:") || strstr(line, "PartitionCount:") ||
           (strstr(line, "Leader:") && (strstr(line, "Partition:") || strstr(line, "Replicas:")));
}

static bool starts_with_key(const char *text)
{
    Key key = KEY_OTHER;
    return key_at(text, &key) > 0 && key != KEY_OTHER;
}

/* Whether a key begins before `end`, the end of `line`, and goes on in `tail`. */
static bool splits_key(const char *line, const char *end, const char *tail)
{
    for (Key key = 0; key < KEY_OTHER; key++) {
        const char *name = key_names[key];
        for (size_t head = 1; name[head] && head <= (size_t)(end - line); head++)
            if (memcmp(end - head, name, head) == 0 && text_starts_with(tail, name + head))
                return true;
    }
    return false;
}

/* What goes between a row and the next line, if that is the rest of it. Else NULL. */
static const char *joint(const char *line, const char *end, const char *tail, bool in_heading)
{
    size_t length = strcspn(tail, "\n"), word = strcspn(tail, " \n");
    const char *second = tail + word + strspn(tail + word, " ");
    bool alone = second == tail + length;
    if (length == 0 || memmem(tail, length, key_names[KEY_TOPIC], strlen(key_names[KEY_TOPIC])))
        return NULL;
    if (splits_key(line, end, tail))
        return "";
    if (starts_with_key(tail))
        return " ";
    bool is_value = strspn(tail, "0123456789,") == word || strspn(tail, "N/A") == word;
    return starts_with_key(second) || (alone && (is_value || in_heading)) ? "" : NULL;
}

size_t describe_rejoin(char *line, char **rest)
{
    if (!strstr(line, key_names[KEY_TOPIC]))
        return 0;
    size_t count = 0;
    char *end = line + strlen(line);
    bool in_heading = strstr(line, key_names[KEY_ID]) || strstr(line, key_names[KEY_COUNT]);
    for (const char *between; (between = joint(line, end, *rest, in_heading)); count++) {
        size_t length = strcspn(*rest, "\n");
        char *tail = *rest;
        *rest += length + (tail[length] == '\n');
        if (*between)
            *end++ = *between;
        memmove(end, tail, length);
        end[length] = '\0';
        end += length;
    }
    return count;
}

PasteReader describe_read(Paste *paste, char *line)
{
    char *row = strstr(line, key_names[KEY_TOPIC]);
    if (!is_piece_of_row(line)) {
        bool cut = paste->at_end && paste->rows.count > 0 &&
                   (row == line || text_starts_with(key_names[KEY_TOPIC], line));
        return cut ? READ_BROKEN : READ_OTHER;
    }
    if (!row)
        return READ_BROKEN;

    /* What stands before the row is a log's or a chat's prefix, unless it is the end of another row. */
    *row = '\0';
    bool whole = !is_piece_of_row(line), unended = paste->unended;
    remarks_read_prefix(paste, line);
    while (row) {
        Pairs pairs;
        row = split(row, &pairs);
        paste->unended = unended && !row;
        whole = read_row(paste, &pairs) && whole;
    }
    return whole ? READ_TAKEN : READ_BROKEN;
}
