#include "actions/executors/truncations.h"

#include <string.h>

void cuts_write(Job *job, const CutRecord *record, const char *text)
{
    JsonWriter json;
    ledger_begin_cut(&json, record, text);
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
