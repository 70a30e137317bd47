/* Hands each line of a file to the reader that knows it. */
#include "sources/paste/readers.h"

#include "base/clock.h"
#include "base/decode.h"
#include "base/json_read.h"
#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_GAPS = 20,
    LONGEST_TOPIC = 249,
};

#define TOPIC_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

Paste *paste_new(void)
{
    Paste *paste = xcalloc(1, sizeof *paste);
    paste->snapshot = snapshot_new(SOURCE_TEXT, clock_wall());
    paste->quorum.status = paste->quorum.table = paste->snapshot->quorum;
    return paste;
}

void paste_free(Paste *paste)
{
    snapshot_release(paste->snapshot);
    arena_free(&paste->arena);
    free(paste);
}

void paste_gap(Paste *paste, const char *format, ...)
{
    Snapshot *snapshot = paste->snapshot;
    if (snapshot->gaps.count == MOST_GAPS)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *gap = arena_vprintf(&snapshot->arena, format, arguments);
    va_end(arguments);
    if (!strings_contain(&snapshot->gaps, gap))
        LIST_ADD(&snapshot->arena, snapshot->gaps, gap);
}

Broker *paste_running_broker(Paste *paste, int32_t id)
{
    FOR_EACH (Broker, broker, paste->snapshot->brokers)
        if (broker->id == id)
            return broker;
    /* The text will be refused, and until then the search stays short. */
    if (paste->snapshot->brokers.count > MOST_BROKERS)
        paste->snapshot->brokers.count--;
    return snapshot_add_broker(paste->snapshot, id, BROKER_UP);
}

static bool is_topic_name(const char *name)
{
    size_t length = name ? strspn(name, TOPIC_CHARACTERS) : 0;
    return length > 0 && length <= LONGEST_TOPIC && name[length] == '\0';
}

static bool is_plausible(const PastedRow *row)
{
    if (row->leader == NO_NODE)
        return row->replicas.count > 0 || row->from_kcat; /* old brokers hide dead replicas from kcat */
    return ids_contain(row->replicas, row->leader) &&
           (!row->may_be_cut || ids_contain(row->isr, row->leader));
}

bool paste_add_row(Paste *paste, PastedRow row)
{
    const char *previous = paste->rows.count ? paste->rows.items[paste->rows.count - 1].topic : NULL;
    bool same_topic = previous && text_equal(previous, row.topic);
    if ((!same_topic && !is_topic_name(row.topic)) || (row.index != UNKNOWN && !is_plausible(&row)))
        return false;
    row.topic = same_topic ? previous : arena_strdup(&paste->arena, row.topic);
    row.order = paste->rows.count;
    LIST_ADD(&paste->arena, paste->rows, row);
    return true;
}

static void count(Paste *paste, PasteReader reading)
{
    paste->taken += reading == READ_TAKEN;
    if (reading == READ_BROKEN && paste->broken++ == 0)
        paste->first_broken = arena_printf(&paste->arena, "%s:%zu", paste->source, paste->line);
}

static void read_line(Paste *paste, char *line)
{
    static PasteReader (*const readers[])(Paste *, char *) = {
        describe_read,
        kcat_read,
        group_table_read,
        quorum_text_read,
    };
    PasteReader reading = READ_OTHER;
    for (size_t i = 0; *line && reading == READ_OTHER && i < COUNT_OF(readers); i++)
        reading = readers[i](paste, line);
    if (reading == READ_OTHER)
        remarks_read_line(paste, line);
    else
        remarks_see_output(paste, true);
    count(paste, reading);
}

static bool mentions(const char *from, const char *to, const char *word)
{
    return memmem(from, (size_t)(to - from), word, strlen(word)) != NULL;
}

/* Reads the JSON that starts a line, on one line or many, and returns where to go on. */
static char *read_json(Paste *paste, char *start, const char *end)
{
    const char *stop, *limit;
    cJSON *json = json_parse_start(start, (size_t)(end - start), &stop, &limit);
    if (limit)
        paste_gap(paste, "%s:%zu: %s", paste->source, paste->line, limit);
    PasteReader reading = json ? kcat_read_json(paste, json) : READ_OTHER;
    if (json && reading == READ_OTHER)
        reading = log_dirs_read_json(paste, json);
    if (!json && (mentions(start, stop, "\"originating_broker\"") || mentions(start, stop, "\"logDirs\"")))
        reading = READ_BROKEN;
    if (reading != READ_OTHER)
        remarks_see_output(paste, false);
    else if (json)
        remarks_read_line(paste, arena_strndup(&paste->arena, start, (size_t)(stop - start)));
    count(paste, reading);

    /* The line on which a broken document failed may be good output of another tool. */
    char *resume = json ? start + (stop - start) : start + 1;
    for (char *at = start; at < stop; at++) {
        paste->line += *at == '\n';
        resume = !json && *at == '\n' ? at + 1 : resume;
    }
    cJSON_Delete(json);
    return resume;
}

static void read_lines(Paste *paste, char *at, char *end)
{
    const char *last = end;
    bool ends_with_newline = end[-1] == '\n';
    while (last > at && (last[-1] == '\n' || last[-1] == ' '))
        last--;
    for (paste->line = 1; at < end; paste->line++) {
        if (*at == '{')
            at = read_json(paste, at, end);
        char *newline = memchr(at, '\n', (size_t)(end - at)), *stop = newline ? newline : end;
        *stop = '\0';
        char *rest = stop + (newline != NULL);
        size_t joined = describe_rejoin(at, &rest);
        paste->rejoined = joined > 0;
        paste->at_end = rest >= last;
        paste->unended = rest == end && !ends_with_newline;
        read_line(paste, at);
        paste->line += joined;
        at = rest;
    }
}

bool paste_add(Paste *paste, Buf *text, const char *source, Error *error)
{
    size_t taken = paste->taken, broken = paste->broken, rows = paste->rows.count;
    paste->source = source;
    paste->dead_end = NULL;
    paste->columns.open = paste->ends_with_elr = false;
    decode_text(text);
    if (strlen(buf_text(text)) < text->length)
        paste_gap(paste, "%s holds NUL bytes, so a part of it is lost or in another encoding", source);
    token_clean(text);
    if (text_is_blank(buf_text(text)))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s: it is empty. A filtered describe prints nothing both when all is well and when it "
                    "fails, so save it without the filter",
                    source);
    read_lines(paste, text->data, text->data + text->length);
    kcat_close(paste);
    remarks_close(paste);
    if (paste->taken > taken || paste->rows.count > rows)
        return true;
    if (paste->dead_end)
        return FAIL(error, STATUS_BAD_INPUT, "%s", paste->dead_end);
    if (paste->broken > broken && broken == 0)
        return FAIL(
            error, STATUS_BAD_INPUT,
            "%s: this looks like a Kafka tool's output, but is incomplete, wrapped or changed, and nothing "
            "else in the file can be read",
            paste->first_broken);
    return FAIL(error, STATUS_BAD_INPUT,
                "%s: nothing in it is recognised. --from takes a recording made by `kmedic record`, or the "
                "output of kafka-topics --describe, kcat -L, kafka-metadata-quorum describe, kafka-log-dirs "
                "--describe or kafka-consumer-groups --describe",
                source);
}
