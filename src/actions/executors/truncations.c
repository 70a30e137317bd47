#include "actions/executors/truncations.h"

void truncations_write(Job *job, const TruncationEntry *record, const char *text)
{
    JsonWriter json;
    truncation_begin_entry(&json, record, text);
    job_record(job, &json);
}

TruncationEntries truncations_read(Job *job)
{
    job_catch_up(job);
    return journal_state_last_truncations(job->journalled, &job->arena);
}
