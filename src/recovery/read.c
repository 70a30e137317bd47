#include "recovery/read.h"

#include "base/text.h"
#include "journal/seen_logs.h"
#include "model/health.h"
#include "sources/source.h"

enum {
    NOTE_REPEAT_MS = 60 * 60 * 1000, /* after that, the same words may be of another incident */
};

typedef struct NoteSearch {
    const char *text;
    int64_t since;
    bool found;
} NoteSearch;

/* A full scan has the logs of the offline partitions, and on a large cluster no groups. */
static void read_more(Collector *collector, Arena *arena, Snapshot *snapshot, DiskAnswers answers)
{
    PartitionList wanted = recovery_logs_wanted(arena, snapshot, answers), led = {0}, offline = {0};
    FOR_EACH (const Partition *, partition, wanted) {
        PartitionList *list = partition_is_offline(snapshot, *partition) ? &offline : &led;
        LIST_ADD(arena, *list, *partition);
    }
    if (led.count > 0)
        collector_read_replica_logs(collector, snapshot, &led, LOG_EPOCHS);

    /* A broker that came back empty truncates a log with no plan, so the journal does not name those groups.
     */
    bool disks_gone = answers.lost.count > 0 || answers.empty.count > 0;
    bool groups_read = snapshot->parts[PART_GROUPS].at != 0 && snapshot->past.truncations.count == 0;
    if (disks_gone && !groups_read && snapshot_topic(snapshot, OFFSETS_TOPIC)) {
        PartitionList harmed = recovery_groups_wanted(arena, snapshot, answers);
        if (harmed.count > 0)
            collector_read_groups(collector, snapshot, &harmed, NULL);
    }
}

Snapshot *recovery_read(Collector *collector, Arena *arena, DiskAnswers answers, Recovery *recovery,
                        Error *error)
{
    Snapshot *snapshot = source_read(collector, error);
    if (!snapshot)
        return NULL;
    if (snapshot->source == SOURCE_CLUSTER)
        read_more(collector, arena, snapshot, answers);
    if (!recovery_of(arena, snapshot, answers, recovery, error)) {
        snapshot_release(snapshot);
        return NULL;
    }
    recovery_remember(collector_settings(collector)->state_dir, arena, snapshot, recovery);
    return snapshot;
}

static bool asks_to_stop(const RecoveryStep *step)
{
    FOR_EACH (const RecoveryOption, option, step->options)
        if (option->steps.items[0].kind == RECOVERY_STOP)
            return true;
    return step->kind == RECOVERY_STOP;
}

static void find_note(void *context, const Entry *entry)
{
    NoteSearch *search = context;
    search->found |=
        entry->type == ENTRY_NOTE && entry->at >= search->since && text_equal(entry->text, search->text);
}

/* Every scan gives the same note until the step is done. No step rests on it, so a failure holds none up. */
static void note_once(const char *state_dir, const Snapshot *snapshot, const char *text)
{
    Journal *journal = journal_open(state_dir, snapshot->cluster_id);
    NoteSearch search = {.text = text, .since = snapshot->at - NOTE_REPEAT_MS};
    Error error;
    if (journal_read(journal, find_note, &search, &error) && !search.found) {
        JsonWriter json;
        journal_begin(&json, ENTRY_NOTE, NULL);
        journal_put_text(&json, LEVEL_CRITICAL, text);
        journal_append(journal, &json, &error);
    }
    journal_close(journal);
}

void recovery_remember(const char *state_dir, Arena *arena, const Snapshot *snapshot, Recovery *recovery)
{
    if (snapshot->source == SOURCE_CLUSTER && recovery->to_note)
        note_once(state_dir, snapshot, recovery->to_note);
    if (snapshot->source != SOURCE_CLUSTER || recovery->to_remember.count == 0)
        return;
    Journal *journal = journal_open(state_dir, snapshot->cluster_id);
    Error error;
    bool written = seen_logs_append(journal, &recovery->to_remember, &error);
    journal_close(journal);
    if (written || recovery->steps.count == 0 || !asks_to_stop(recovery->steps.items))
        return;

    RecoverySteps steps = {0};
    const char *why =
        arena_printf(arena,
                     "It must note which logs are empty before their brokers stop, or the later "
                     "steps could erase records: %s. --state-dir names another folder.",
                     error.message);
    LIST_ADD(
        arena, steps,
        (RecoveryStep){
            .kind = RECOVERY_WAIT, .title = "Make the journal writable", .why = why, .needs_person = true});
    FOR_EACH (const RecoveryStep, step, recovery->steps)
        LIST_ADD(arena, steps, *step)->forecast = true;
    recovery->steps = steps;
}
