/* Entries are only appended as they are read. When their state is asked for, one sort brings those about the
 * same thing together, and the latest of each stays. */
#include "journal/state.h"

#include "base/mem.h"
#include "base/string_set.h"
#include "base/text.h"
#include "model/start_risks.h"

#include <stdlib.h>
#include <string.h>

typedef struct Record {
    const char *key; /* equal for records that replace one another */
    size_t order;
    EntryType type;
    union {
        Truncation truncation;
        PendingRevert revert;
        Watermark watermark;
    };
} Record;

typedef LIST(Record) RecordList;

struct JournalState {
    Journal *journal;
    Arena arena;
    RecordList records;
    StringSet rejoined; /* of rejoin_key */
    size_t written;
    bool settled; /* `past` is up to date, and each key has one record */
    Past past;
    Error unreadable; /* why the last update failed, or STATUS_DONE */
};

JournalState *journal_state_open(const char *state_dir, const char *cluster_id)
{
    JournalState *journalled = xcalloc(1, sizeof *journalled);
    journalled->journal = journal_open(state_dir, cluster_id);
    return journalled;
}

void journal_state_close(JournalState *journalled)
{
    if (!journalled)
        return;
    journal_close(journalled->journal);
    arena_free(&journalled->arena);
    free(journalled);
}

static void add(JournalState *journalled, Record record)
{
    record.order = journalled->written++;
    LIST_ADD(&journalled->arena, journalled->records, record);
    journalled->settled = false;
}

static const char *take_string(JournalState *journalled, const cJSON *fields, const char *key)
{
    return arena_strdup(&journalled->arena, json_get_string(fields, key));
}

static const char *watermark_key(JournalState *journalled, const char *topic, int32_t partition)
{
    return arena_printf(&journalled->arena, "watermark\n%s\n%d", topic, partition);
}

bool truncation_from_entry(Arena *arena, const Entry *entry, Truncation *truncation)
{
    int64_t elected_at = json_get_known(entry->fields, "elected_at");
    *truncation = (Truncation){.plan = arena_strdup(arena, entry->plan ? entry->plan : ""),
                               .topic = arena_strdup(arena, json_get_string(entry->fields, "topic")),
                               .partition = json_get_id(entry->fields, "partition"),
                               .at = elected_at == UNKNOWN ? entry->at : elected_at,
                               .offset = json_get_known(entry->fields, "offset"),
                               .absent = json_get_ids(arena, entry->fields, "absent")};
    uuid_parse(json_get_string(entry->fields, "topic_id"), &truncation->topic_id);
    const cJSON *group, *groups = json_get(entry->fields, "groups");
    cJSON_ArrayForEach (group, groups)
        if (json_get_string(group, "group"))
            LIST_ADD(arena, truncation->groups,
                     (GroupOffset){arena_strdup(arena, json_get_string(group, "group")),
                                   json_get_known(group, "committed")});
    return truncation->topic && truncation->partition != UNKNOWN;
}

void truncation_begin_entry(JsonWriter *json, const TruncationEntry *record, const char *text)
{
    const Truncation *truncation = &record->truncation;
    journal_begin(json, ENTRY_TRUNCATION, *truncation->plan ? truncation->plan : NULL);
    if (text) {
        json_put_string(json, "text", text);
        json_put_string(json, "severity", "warning");
    }
    json_put_int(json, "row", record->row);
    json_put_string(json, "topic", truncation->topic);
    json_put_string(json, "topic_id",
                    uuid_known(truncation->topic_id) ? uuid_format(truncation->topic_id).text : NULL);
    json_put_int(json, "partition", truncation->partition);
    json_put_int(json, "leader", record->leader);
    json_put_int(json, "elected_at", truncation->at);
    json_put_known(json, "offset", truncation->offset);
    json_put_ids(json, "absent", truncation->absent);
    json_put_known(json, "last_timestamp", record->last_timestamp);
    json_put_known(json, "lost_at_least", record->lost_at_least);
    json_put_bool(json, "groups_complete", record->groups_complete);
    json_begin_array(json, "groups");
    FOR_EACH (const GroupOffset, group, truncation->groups) {
        json_begin_object(json, NULL);
        json_put_string(json, "group", group->group);
        json_put_int(json, "committed", group->committed);
        json_end_object(json);
    }
    json_end_array(json);
    json_put_strings(json, "rewound", &record->rewound);
}

/* A plan cuts a partition once. Cuts with no plan are told apart by their times. */
static const char *truncation_key(Arena *arena, const Truncation *truncation)
{
    return arena_printf(arena, "cut\n%s\n%lld\n%s\n%d", truncation->plan,
                        *truncation->plan ? 0 : (long long)truncation->at, truncation->topic,
                        truncation->partition);
}

static void note_truncation(JournalState *journalled, const Entry *entry)
{
    Truncation truncation;
    if (!truncation_from_entry(&journalled->arena, entry, &truncation))
        return;
    /* A group that was rewound may well come to its old commit again, when the lost records are sent anew. */
    StringList rewound = json_get_strings(&journalled->arena, entry->fields, "rewound");
    size_t kept = 0;
    for (size_t i = 0; i < truncation.groups.count; i++)
        if (!strings_contain(&rewound, truncation.groups.items[i].group))
            truncation.groups.items[kept++] = truncation.groups.items[i];
    truncation.groups.count = kept;
    add(journalled, (Record){truncation_key(&journalled->arena, &truncation), .type = ENTRY_TRUNCATION,
                             .truncation = truncation});
}

static void note_revert(JournalState *journalled, const Entry *entry)
{
    const char *scope = json_get_string(entry->fields, "scope");
    PendingRevert revert = {.plan = arena_strdup(&journalled->arena, entry->plan ? entry->plan : ""),
                            .scope = text_equal(scope, "broker") ? SCOPE_BROKER : SCOPE_TOPIC,
                            .name = take_string(journalled, entry->fields, "name"),
                            .key = take_string(journalled, entry->fields, "key"),
                            .value = take_string(journalled, entry->fields, "value"),
                            .earlier = take_string(journalled, entry->fields, "earlier"),
                            .at = entry->at};
    if (!revert.name || !revert.key || (revert.scope == SCOPE_TOPIC && !text_equal(scope, "topic")))
        return;
    const char *key =
        arena_printf(&journalled->arena, "debt\n%s\n%s\n%s\n%s", revert.plan, scope, revert.name, revert.key);
    add(journalled, (Record){key, .type = entry->type, .revert = revert});
}

static void note_watermarks(JournalState *journalled, const Entry *entry)
{
    const cJSON *row, *rows = json_get(entry->fields, "partitions");
    cJSON_ArrayForEach (row, rows) {
        Watermark mark = {.topic = take_string(journalled, row, "topic"),
                          .partition = json_get_id(row, "partition"),
                          .leader_epoch = json_get_id(row, "leader_epoch"),
                          .high_watermark = json_get_known(row, "high_watermark")};
        uuid_parse(json_get_string(row, "topic_id"), &mark.topic_id);
        if (mark.topic && mark.partition != UNKNOWN)
            add(journalled, (Record){watermark_key(journalled, mark.topic, mark.partition),
                                     .type = ENTRY_WATERMARKS, .watermark = mark});
    }
}

static const char *rejoin_key(Arena *arena, const Truncation *truncation, int32_t broker)
{
    return arena_printf(arena, "%s\n%d", truncation_key(arena, truncation), broker);
}

static void note_rejoined(JournalState *journalled, const Entry *entry)
{
    const cJSON *row, *rows = json_get(entry->fields, "replicas");
    cJSON_ArrayForEach (row, rows) {
        Truncation truncation = {json_get_string(row, "plan"), json_get_string(row, "topic"),
                                 .partition = json_get_id(row, "partition"),
                                 .at = json_get_known(row, "elected_at")};
        if (truncation.plan && truncation.topic)
            string_set_add(&journalled->arena, &journalled->rejoined,
                           rejoin_key(&journalled->arena, &truncation, json_get_id(row, "broker")));
    }
}

void journal_state_note(JournalState *journalled, const Entry *entry)
{
    if (entry->type == ENTRY_TRUNCATION)
        note_truncation(journalled, entry);
    else if (entry->type == ENTRY_PENDING_REVERT || entry->type == ENTRY_REVERTED)
        note_revert(journalled, entry);
    else if (entry->type == ENTRY_WATERMARKS)
        note_watermarks(journalled, entry);
    else if (entry->type == ENTRY_REJOINED)
        note_rejoined(journalled, entry);
}

static void visit(void *context, const Entry *entry)
{
    journal_state_note(context, entry);
}

bool journal_state_update(JournalState *journalled, Error *error)
{
    journalled->unreadable.status = STATUS_DONE;
    return journal_read(journalled->journal, visit, journalled, &journalled->unreadable) ||
           FAIL(error, journalled->unreadable.status, "%s", journalled->unreadable.message);
}

static int compare_order(const void *a, const void *b)
{
    return COMPARE(((const Record *)a)->order, ((const Record *)b)->order);
}

static int compare_keys(const void *a, const void *b)
{
    int order = strcmp(((const Record *)a)->key, ((const Record *)b)->key);
    return order ? order : compare_order(a, b);
}

static void keep_latest(RecordList *records)
{
    LIST_SORT(*records, compare_keys);
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        Record record = records->items[i];
        if (kept && strcmp(records->items[kept - 1].key, record.key) == 0)
            record.order = records->items[--kept].order;
        if (record.type != ENTRY_REVERTED)
            records->items[kept++] = record;
    }
    records->count = kept;
    LIST_SORT(*records, compare_order);
}

const Past *journal_state_past(JournalState *journalled)
{
    Past *past = &journalled->past;
    if (journalled->settled)
        return past;
    keep_latest(&journalled->records);
    past->truncations.count = past->reverts.count = 0;
    FOR_EACH (const Record, record, journalled->records) {
        if (record->type == ENTRY_TRUNCATION)
            LIST_ADD(&journalled->arena, past->truncations, record->truncation);
        else if (record->type == ENTRY_PENDING_REVERT)
            LIST_ADD(&journalled->arena, past->reverts, record->revert);
    }
    journalled->settled = true;
    return past;
}

/* A reorder raises the epoch of an offline partition by one. More may hide an election, and a shorter log. */
static void fill_watermark(Snapshot *snapshot, const Watermark *mark)
{
    const Partition *partition = snapshot_partition(snapshot, mark->topic, mark->partition);
    if (!partition || partition->leader != NO_NODE ||
        uuid_conflict(partition_topic(snapshot, partition)->id, mark->topic_id))
        return;
    int64_t epochs_since = (int64_t)partition->leader_epoch - mark->leader_epoch;
    if (epochs_since < 0 || epochs_since > 1)
        return;
    PartitionDetail *detail = snapshot_edit_detail(snapshot, partition);
    detail->last_high_watermark = MAX_OF(detail->last_high_watermark, mark->high_watermark);
}

static void mark_in_use(const JournalState *journalled, Past *past)
{
    const PendingRevert *previous = NULL;
    FOR_EACH (PendingRevert, revert, past->reverts) {
        revert->in_use = previous && text_equal(previous->plan, revert->plan)
                             ? previous->in_use
                             : journal_is_locked(journalled->journal, run_lock_name(revert->plan).text);
        previous = revert;
    }
}

/* A replica has truncated its log once it is in sync. A broker that is no replica any more sets the log aside
 * as it starts. */
static bool has_rejoined(const Snapshot *snapshot, const Partition *partition, int32_t broker)
{
    return snapshot_lists(snapshot, broker) && (ids_contain(partition_isr(partition), broker) ||
                                                !ids_contain(partition_replicas(partition), broker));
}

static void put_rejoined(JsonWriter *json, const Truncation *truncation, int32_t broker)
{
    json_begin_object(json, NULL);
    json_put_string(json, "plan", truncation->plan);
    json_put_string(json, "topic", truncation->topic);
    json_put_int(json, "partition", truncation->partition);
    json_put_int(json, "elected_at", truncation->at);
    json_put_int(json, "broker", broker);
    json_end_object(json);
}

/* Kafka does not remember that a broker has been back, so whoever sees it says so in the journal. If that
 * fails, the broker's next start is only warned of needlessly. */
static void fill_rejoined(JournalState *journalled, Snapshot *snapshot)
{
    Arena scratch = {0};
    JsonWriter json;
    size_t news = 0;
    FOR_EACH (Truncation, truncation, snapshot->past.truncations) {
        const Partition *partition = snapshot_partition(snapshot, truncation->topic, truncation->partition);
        IdList awaited = truncation_absent(truncation, partition);
        FOR_EACH_ID (broker, awaited) {
            const char *key = rejoin_key(&scratch, truncation, broker);
            if (partition && snapshot->at > truncation->at && has_rejoined(snapshot, partition, broker) &&
                !string_set_has(&journalled->rejoined, key)) {
                string_set_add(&journalled->arena, &journalled->rejoined,
                               arena_strdup(&journalled->arena, key));
                if (news++ == 0) {
                    journal_begin(&json, ENTRY_REJOINED, NULL);
                    json_begin_array(&json, "replicas");
                }
                put_rejoined(&json, truncation, broker);
            }
            if (string_set_has(&journalled->rejoined, key))
                truncation->rejoined = ids_with(&snapshot->arena, truncation->rejoined, broker);
        }
    }
    if (news > 0) {
        json_end_array(&json);
        journal_append(journalled->journal, &json, NULL);
    }
    arena_free(&scratch);
}

void journal_state_fill(JournalState *journalled, Snapshot *snapshot)
{
    const char *problem =
        journalled->unreadable.status ? journalled->unreadable.message : journal_damage(journalled->journal);
    snapshot->parts[PART_JOURNAL] = (PartState){snapshot->at, arena_strdup(&snapshot->arena, problem)};
    Past past = past_clone(&snapshot->arena, journal_state_past(journalled));
    mark_in_use(journalled, &past);
    snapshot->past.truncations = past.truncations;
    snapshot->past.reverts = past.reverts;
    fill_rejoined(journalled, snapshot);
    FOR_EACH (const Record, record, journalled->records)
        if (record->type == ENTRY_WATERMARKS)
            fill_watermark(snapshot, &record->watermark);
}
