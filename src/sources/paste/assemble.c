/* From the rows that were read to a snapshot, which claims only what they show. */
#include "sources/paste/readers.h"

#include "base/parse.h"
#include "base/text.h"
#include "model/limits.h"
#include "model/snapshot_fields.h"
#include "model/throttles.h"

#include <ctype.h>
#include <string.h>

#define MIN_ISR "min.insync.replicas"
#define NOT_SHOWN "the text does not show this"

/* The topics that share a flaw. */
typedef struct Flaw {
    int64_t count;
    const char *example;
} Flaw;

typedef struct Assembly {
    Paste *paste;
    Snapshot *snapshot;
    Flaw headless, short_of_rows, contradicted;
    const PastedRow *doubtful; /* the text may end in the middle of its ISR */
    bool kcat_alone;           /* for some partition */
} Assembly;

static int compare_rows(const void *a, const void *b)
{
    const PastedRow *first = a, *second = b;
    int order = first->topic == second->topic ? 0 : strcmp(first->topic, second->topic);
    order = order ? order : COMPARE(first->index, second->index);
    return order ? order : COMPARE(first->order, second->order);
}

/* A value can hold commas too, so a config ends only where another "key=" begins. */
static size_t setting_length(const char *text)
{
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++) {
        const char *end = comma + 1 + (comma[1] == ' ');
        while (isalnum((unsigned char)*end) || *end == '.' || *end == '_' || *end == '-')
            end++;
        if (*end == '=')
            return (size_t)(comma - text);
    }
    return strlen(text);
}

static bool matters(const char *key)
{
    return text_equal(key, MIN_ISR) || text_equal(key, "unclean.leader.election.enable") ||
           text_equal(key, "max.message.bytes") || throttle_is_key(SCOPE_TOPIC, key);
}

/* Defaults are not printed, and with --zookeeper neither are the brokers' settings, so a missing min ISR is
 * not 1. */
static void read_configs(Assembly *assembly, Topic *topic, const char *text)
{
    Arena *arena = &assembly->snapshot->arena;
    topic->configs_known = true;
    while (*text) {
        size_t length = setting_length(text);
        char *key = arena_strndup(&assembly->paste->arena, text, length), *value = strchr(key, '=');
        text += length + strspn(text + length, ", ");
        if (!value)
            continue;
        *value++ = '\0';
        int64_t min_isr = 0;
        if (text_equal(key, MIN_ISR) && parse_int(value, 1, INT32_MAX, &min_isr))
            topic->min_isr = (int32_t)min_isr;
        if (matters(key))
            LIST_ADD(arena, topic->configs,
                     (Config){arena_strdup(arena, key), arena_strdup(arena, value), CONFIG_UNKNOWN});
    }
}

static void add_partition(Assembly *assembly, const PastedRow *row)
{
    Snapshot *snapshot = assembly->snapshot;
    Partition *partition = snapshot_add_partition(snapshot, row->index, row->leader, row->replicas, row->isr);
    assembly->kcat_alone = assembly->kcat_alone || row->from_kcat;
    assembly->doubtful = row->may_be_cut ? row : assembly->doubtful;
    if (!row->detail)
        return;
    PartitionDetail *detail = snapshot_edit_detail(snapshot, partition);
    fields_clone(&snapshot->arena, partition_detail_fields, detail, row->detail);
    snapshot->eligible_enabled = snapshot->eligible_enabled || detail->eligible.count > 0;
}

/* Of the rows for one partition or heading, the last counts. But kcat shows less, so it does not replace
 * a row of kafka-topics that agrees with it. Steps past them all. */
static const PastedRow *choose(Assembly *assembly, const PastedRow **at, const PastedRow *end)
{
    const PastedRow *chosen = (*at)++;
    bool differs = false;
    for (; *at < end && (*at)->index == chosen->index; ++*at) {
        const PastedRow *row = *at;
        bool agrees = row->leader == chosen->leader && ids_equal(row->replicas, chosen->replicas) &&
                      ids_same_set(row->isr, chosen->isr) &&
                      row->partition_count == chosen->partition_count && !uuid_conflict(row->id, chosen->id);
        differs = differs || !agrees;
        chosen = agrees && row->from_kcat ? chosen : row;
    }
    if (differs && assembly->contradicted.count++ == 0)
        assembly->contradicted.example =
            chosen->index == UNKNOWN
                ? chosen->topic
                : arena_printf(&assembly->paste->arena, "%s-%d", chosen->topic, chosen->index);
    return chosen;
}

static void add_topic(Assembly *assembly, const PastedRow *row, const PastedRow *end)
{
    const char *name = row->topic;
    const PastedRow *heading = row->index == UNKNOWN ? choose(assembly, &row, end) : NULL;
    Topic *topic = snapshot_add_topic(assembly->snapshot, name, heading ? heading->id : (Uuid){0});
    if (heading && heading->configs)
        read_configs(assembly, topic, heading->configs);
    while (row < end)
        add_partition(assembly, choose(assembly, &row, end));

    if (!heading && assembly->headless.count++ == 0)
        assembly->headless.example = name;
    bool whole = !heading || (topic->count == (size_t)heading->partition_count &&
                              end[-1].index < heading->partition_count);
    if (!whole && assembly->short_of_rows.count++ == 0)
        assembly->short_of_rows.example =
            arena_printf(&assembly->paste->arena, "%s has %s, and the text shows %zu", name,
                         fmt_counted(heading->partition_count, "partition").text, topic->count);
}

static void add_topics(Assembly *assembly)
{
    Paste *paste = assembly->paste;
    LIST_SORT(paste->rows, compare_rows);
    LIST_RESERVE(&assembly->snapshot->arena, assembly->snapshot->partitions, paste->rows.count);
    for (size_t first = 0, end = 0; first < paste->rows.count; first = end) {
        const PastedRow *rows = paste->rows.items;
        while (end < paste->rows.count && text_equal(rows[end].topic, rows[first].topic))
            end++;
        add_topic(assembly, &rows[first], &rows[end]);
    }
}

/* The controller takes a lost broker out of every ISR that has another member. So one that is in the ISR of
 * a partition with a leader runs, and of the others only kcat's list of brokers can tell. */
static void judge_brokers(Assembly *assembly)
{
    Snapshot *snapshot = assembly->snapshot;
    const Paste *paste = assembly->paste;
    if (paste->kcat.lists_brokers)
        FOR_EACH (Broker, broker, snapshot->brokers)
            broker->state = ids_contain(paste->kcat.brokers, broker->id) ? BROKER_UP : BROKER_DOWN;
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        FOR_EACH_ID (id, partition_replicas(partition)) {
            Broker *broker = (Broker *)snapshot_broker(snapshot, id);
            if (partition->leader == NO_NODE || broker->state == BROKER_UP ||
                (id != partition->leader && !ids_contain(partition_isr(partition), id)))
                continue;
            if (broker->state == BROKER_UNKNOWN &&
                !ids_contain(partition_detail(partition)->offline_replicas, id))
                broker->state = BROKER_UP;
            else if (broker->state == BROKER_DOWN && id == partition->leader && !assembly->kcat_alone)
                paste_gap(assembly->paste, "kcat does not list broker %d, which leads in the other text", id);
        }
    }
}

/* Many pastes lack their last newline. That is suspect only if it makes a broker look out of sync that no
 * other row does. */
static bool ends_too_soon(const Snapshot *snapshot, const PastedRow *row)
{
    FOR_EACH_ID (id, row->replicas) {
        size_t misses = 0;
        if (row->leader == NO_NODE || ids_contain(row->isr, id))
            continue;
        FOR_EACH (const Partition, partition, snapshot->partitions)
            misses += ids_contain(partition_replicas(partition), id) &&
                      (partition->leader == NO_NODE || !ids_contain(partition_isr(partition), id));
        if (misses == 1 && !snapshot_lost(snapshot, id))
            return true;
    }
    return false;
}

static const char *and_more(Arena *arena, int64_t count, const char *noun)
{
    return count > 1 ? arena_printf(arena, " (and %s besides)", fmt_counted(count - 1, noun).text) : "";
}

static void report_gaps(const Assembly *assembly)
{
    Paste *paste = assembly->paste;
    Arena *arena = &paste->arena;
    if (paste->broken > 0)
        paste_gap(paste, "%s is incomplete, wrapped or changed, and was left out%s", paste->first_broken,
                  and_more(arena, (int64_t)paste->broken, "line"));
    if (assembly->headless.count > 0)
        paste_gap(paste, "the text is filtered: there is no heading for topic %s%s",
                  assembly->headless.example, and_more(arena, assembly->headless.count, "topic"));
    if (assembly->short_of_rows.count > 0)
        paste_gap(paste, "the text is incomplete or filtered: %s%s", assembly->short_of_rows.example,
                  and_more(arena, assembly->short_of_rows.count, "topic"));
    if (assembly->contradicted.count > 0)
        paste_gap(paste, "the text is of several moments: the last of the differing rows counts for %s%s",
                  assembly->contradicted.example, and_more(arena, assembly->contradicted.count, "row"));
    if (assembly->doubtful && ends_too_soon(assembly->snapshot, assembly->doubtful))
        paste_gap(paste, "the text ends without a newline in the ISR of %s-%d, which may be incomplete",
                  assembly->doubtful->topic, assembly->doubtful->index);
}

static void settle(Snapshot *snapshot, Part part, bool any, bool all)
{
    const char *lack = any ? "the text shows only some of this" : NOT_SHOWN;
    snapshot->parts[part] = (PartState){any ? snapshot->at : 0, any && all ? NULL : lack};
}

static void settle_parts(const Assembly *assembly)
{
    Snapshot *snapshot = assembly->snapshot;
    const Paste *paste = assembly->paste;
    size_t with_min_isr = 0, with_configs = 0, topics = snapshot->topics.count;
    FOR_EACH (const Topic, topic, snapshot->topics) {
        with_min_isr += topic->min_isr != UNKNOWN;
        with_configs += topic->configs_known;
    }
    bool eligible_known = true,
         has_partitions = snapshot->partitions.count > 0 || (paste->has_topic_count && !topics);
    FOR_EACH (const Partition, partition, snapshot->partitions)
        eligible_known &= partition->leader != NO_NODE || partition_detail(partition)->eligible_known;

    if (!has_partitions)
        paste_gap(assembly->paste,
                  "the partitions are unknown: add the output of kafka-topics --describe or kcat -L");
    snapshot->parts[PART_PARTITIONS].at = has_partitions ? snapshot->at : 0;
    settle(snapshot, PART_MIN_ISR, with_min_isr > 0, with_min_isr == topics);
    settle(snapshot, PART_TOPIC_CONFIGS, with_configs > 0, with_configs == topics);
    settle(snapshot, PART_ELIGIBLE, has_partitions && eligible_known, true);
    settle(snapshot, PART_REASSIGNMENTS, paste->shows_reassignments,
           !assembly->kcat_alone && snapshot->gaps.count == 0);
    for (Part part = PART_PARTITIONS + 1; part < PART_COUNT; part++)
        if (part != PART_JOURNAL && snapshot->parts[part].at == 0 && !snapshot->parts[part].error)
            snapshot->parts[part].error = NOT_SHOWN;
}

Snapshot *paste_snapshot(Paste *paste, Error *error)
{
    Assembly assembly = {.paste = paste, .snapshot = paste->snapshot};
    add_topics(&assembly);
    quorum_text_finish(paste);
    group_table_finish(paste);
    snapshot_index(paste->snapshot, BROKER_UNKNOWN);
    Error cause;
    if (!snapshot_within_limits(paste->snapshot, &cause)) {
        error_set(error, cause.status, "%s: %s", paste->source, cause.message);
        return NULL;
    }
    judge_brokers(&assembly);
    log_dirs_finish(paste);
    report_gaps(&assembly);
    settle_parts(&assembly);
    paste->snapshot = NULL;
    return assembly.snapshot;
}
