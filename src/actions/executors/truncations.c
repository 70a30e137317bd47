#include "actions/executors/truncations.h"

#include <string.h>

void truncations_write(Job *job, const TruncationEntry *record, const char *text)
{
    JsonWriter json;
    truncation_begin_entry(&json, record, text);
    job_record(job, &json);
}

typedef struct Numbered {
    TruncationEntry record;
    size_t order;
} Numbered;

typedef struct Reading {
    Arena *arena;
    LIST(Numbered) all;
} Reading;

static void note_truncation(void *context, const Entry *entry)
{
    Reading *reading = context;
    Truncation truncation;
    if (entry->type != ENTRY_TRUNCATION || !truncation_from_entry(reading->arena, entry, &truncation))
        return;
    TruncationEntry record = {.truncation = truncation,
                              .row = json_get_known(entry->fields, "row"),
                              .leader = json_get_id(entry->fields, "leader"),
                              .last_timestamp = json_get_known(entry->fields, "last_timestamp"),
                              .lost_at_least = json_get_known(entry->fields, "lost_at_least"),
                              .groups_complete = json_get_bool(entry->fields, "groups_complete")};
    record.rewound = json_get_strings(reading->arena, entry->fields, "rewound");
    size_t order = reading->all.count;
    LIST_ADD(reading->arena, reading->all, (Numbered){record, order});
}

static int compare_partitions(const Truncation *a, const Truncation *b)
{
    int order = strcmp(a->topic, b->topic);
    return order ? order : COMPARE(a->partition, b->partition);
}

static int latest_first(const void *a, const void *b)
{
    const Numbered *first = a, *second = b;
    int order = compare_partitions(&first->record.truncation, &second->record.truncation);
    return order ? order : COMPARE(second->order, first->order);
}

TruncationEntries truncations_read(Job *job)
{
    Reading reading = {.arena = &job->arena};
    Error error;
    Journal *journal = journal_open(job->settings->state_dir, job->plan->cluster_id);
    if (!journal_read(journal, note_truncation, &reading, &error))
        job_halt(job, error.status, "%s", error.message);
    journal_close(journal);

    TruncationEntries latest = {0};
    LIST_SORT(reading.all, latest_first);
    FOR_EACH (const Numbered, each, reading.all)
        if (!latest.count ||
            compare_partitions(&latest.items[latest.count - 1].truncation, &each->record.truncation) != 0)
            LIST_ADD(&job->arena, latest, each->record);
    return latest;
}
