#include "actions/run/cuts.h"

#include <string.h>

void cuts_write(Job *job, const CutRecord *record, const char *text)
{
    const Cut *cut = &record->cut;
    JsonWriter json;
    journal_begin(&json, ENTRY_CUT, cut->plan);
    if (text) {
        json_put_string(&json, "text", text);
        json_put_string(&json, "severity", "warning");
    }
    json_put_int(&json, "row", record->row);
    json_put_string(&json, "topic", cut->topic);
    json_put_string(&json, "topic_id", uuid_known(cut->topic_id) ? uuid_format(cut->topic_id).text : NULL);
    json_put_int(&json, "partition", cut->partition);
    json_put_int(&json, "leader", record->leader);
    json_put_int(&json, "elected_at", cut->at);
    json_put_known(&json, "offset", cut->offset);
    json_put_ids(&json, "absent", cut->absent);
    json_put_known(&json, "last_timestamp", record->last_timestamp);
    json_put_known(&json, "lost_at_least", record->lost_at_least);
    json_put_bool(&json, "groups_complete", record->groups_complete);
    json_begin_array(&json, "groups");
    FOR_EACH (const GroupOffset, group, cut->groups) {
        json_begin_object(&json, NULL);
        json_put_string(&json, "group", group->group);
        json_put_int(&json, "committed", group->committed);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_put_strings(&json, "rewound", &record->rewound);
    job_record(job, &json);
}

typedef struct Numbered {
    CutRecord record;
    size_t order;
} Numbered;

typedef struct Reading {
    Arena *arena;
    LIST(Numbered) all;
} Reading;

static void note_cut(void *context, const Entry *entry)
{
    Reading *reading = context;
    Cut cut;
    if (entry->type != ENTRY_CUT || !ledger_read_cut(reading->arena, entry, &cut))
        return;
    CutRecord record = {.cut = cut,
                        .row = json_get_known(entry->fields, "row"),
                        .leader = json_get_id(entry->fields, "leader"),
                        .last_timestamp = json_get_known(entry->fields, "last_timestamp"),
                        .lost_at_least = json_get_known(entry->fields, "lost_at_least"),
                        .groups_complete = json_get_bool(entry->fields, "groups_complete")};
    record.rewound = json_get_strings(reading->arena, entry->fields, "rewound");
    size_t order = reading->all.count;
    LIST_ADD(reading->arena, reading->all, (Numbered){record, order});
}

static int compare_partitions(const Cut *a, const Cut *b)
{
    int order = strcmp(a->topic, b->topic);
    return order ? order : COMPARE(a->partition, b->partition);
}

static int latest_first(const void *a, const void *b)
{
    const Numbered *first = a, *second = b;
    int order = compare_partitions(&first->record.cut, &second->record.cut);
    return order ? order : COMPARE(second->order, first->order);
}

CutRecords cuts_read(Job *job)
{
    Reading reading = {.arena = &job->arena};
    Error error;
    Journal *journal = journal_open(job->settings->state_dir, job->plan->cluster_id);
    if (!journal_read(journal, note_cut, &reading, &error))
        job_halt(job, error.status, "%s", error.message);
    journal_close(journal);

    CutRecords latest = {0};
    LIST_SORT(reading.all, latest_first);
    FOR_EACH (const Numbered, each, reading.all)
        if (!latest.count || compare_partitions(&latest.items[latest.count - 1].cut, &each->record.cut) != 0)
            LIST_ADD(&job->arena, latest, each->record);
    return latest;
}
