/* Compares the logs that the journal noted before their brokers stopped with those that run now. */
#include "recovery/outage.h"

#include "model/seen_logs.h"

/* Only epochs tell a shorter log from one that began again. */
Divergence stopped_log_split(const PartitionCase *each, int32_t stopped, const ReplicaLog *other)
{
    const ReplicaLog *noted = seen_log_of(each->seen, stopped);
    bool comparable = noted && other && noted->last_epoch != UNKNOWN &&
                      (other->last_epoch != UNKNOWN || log_is_empty(other));
    return comparable ? logs_diverge(noted, other) : (Divergence){true, UNKNOWN, UNKNOWN, UNKNOWN};
}

/* One that is called empty may have lost its disks since the note. */
static bool has_all_that_runs(const Outage *outage, const PartitionCase *each, int32_t stopped)
{
    FOR_EACH_ID (id, each->live) {
        const ReplicaLog *log = case_log(each, id);
        if (stopped_log_split(each, stopped, log).diverged ||
            log_compare(log, seen_log_of(each->seen, stopped)) < 0)
            return false;
    }
    return !ids_contain(outage->answers.empty, stopped);
}

/* One that was taking writes has more than the note shows. */
static bool is_behind(const PartitionCase *each, int32_t stopped)
{
    const ReplicaLog *best = each->survivors.ranked.items;
    return !ids_contain(each->seen->growing, stopped) && !stopped_log_split(each, stopped, best).diverged &&
           log_compare(best, seen_log_of(each->seen, stopped)) <= 0;
}

/* Whether it is all the same which of these Kafka elects. */
static bool are_copies(const SeenLogs *seen, IdList brokers)
{
    FOR_EACH_ID (id, brokers) {
        const ReplicaLog *log = seen_log_of(seen, id), *first = seen_log_of(seen, brokers.ids[0]);
        if (log->last_epoch != first->last_epoch ||
            (log->log_end != first->log_end && !ids_contain(seen->growing, id)))
            return false;
    }
    return true;
}

/* Where the logs are equal, the stopped one is preferred: it needs no unclean election, and keeps whatever
 * was written between the note and the stop. */
void stopped_logs_compare(const Outage *outage, PartitionCase *each)
{
    Arena *arena = outage->arena;
    if (each->survivors.ranked.count == 0)
        return;
    bool all_read =
        each->intact.count + each->failed.count + each->unreported.count + each->survivors.unread.count == 0;
    IdList ahead = {0};
    FOR_EACH_ID (id, each->newer) {
        if (all_read && has_all_that_runs(outage, each, id))
            ahead = ids_with(arena, ahead, id);
        else if (is_behind(each, id))
            each->behind = ids_with(arena, each->behind, id);
    }
    each->newer = ids_minus(arena, each->newer, each->behind);
    if (ahead.count == 0 || ahead.count < each->newer.count || !are_copies(each->seen, ahead))
        return;
    each->intact = each->ahead = ahead;
    each->emptied = ids_minus(arena, each->emptied, ahead);
    each->newer = (IdList){0};
}
