#include "recovery/read.h"

#include "journal/seen_logs.h"
#include "model/health.h"
#include "sources/source.h"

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

void recovery_remember(const char *state_dir, Arena *arena, const Snapshot *snapshot, Recovery *recovery)
{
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
