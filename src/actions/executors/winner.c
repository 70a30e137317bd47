#include "actions/executors/winner.h"

#include "model/survivors.h"
#include "sources/cluster/epochs.h"

static bool has_just_run(const RowTask *task)
{
    return task_accepted(task, CHANGE_ELECT_UNCLEAN) && task->tries[CHANGE_ELECT_UNCLEAN] > 0;
}

/* Where the plan showed that broker's log to end. A new replica is empty. */
static int64_t shown_end(const PlanRow *row, int32_t broker)
{
    const ReplicaLog *shown = plan_row_candidate(row, broker);
    if (shown)
        return shown->log_end;
    return broker == row->leader ? 0 : UNKNOWN;
}

static Winner as_shown(const PlanRow *row, int32_t broker)
{
    return (Winner){WON_UNCLEANLY, broker, shown_end(row, broker)};
}

bool winner_came_at_once(const RowTask *task)
{
    return task->record->made && task->partition->leader == task->row->leader &&
           task->partition->leader_epoch - 1 <= task->row->leader_epoch;
}

static bool is_plain(const RowTask *task)
{
    return winner_came_at_once(task) || (has_just_run(task) && task->partition->leader == task->row->leader);
}

bool winner_needs_logs(const RowTask *task)
{
    return task_made(task, CHANGE_ELECT_UNCLEAN) && !task->record->truncation_recorded && !is_plain(task);
}

/* The winner becomes the whole ISR, and stays there or in the ELR when it dies. */
static bool chosen_was_in_sync(const RowTask *task)
{
    const PartitionDetail *detail = partition_detail(task->partition);
    int32_t chosen = task->row->leader;
    return ids_contain(partition_isr(task->partition), chosen) || ids_contain(detail->eligible, chosen) ||
           ids_contain(detail->last_leader, chosen);
}

/* The survivor whose log ended there, or NO_NODE. Of equal ones, the chosen. */
static int32_t survivor_ending_at(const PlanRow *row, int64_t end)
{
    if (shown_end(row, row->leader) == end)
        return row->leader;
    FOR_EACH (const ReplicaLog, candidate, row->candidates)
        if (candidate->log_end == end)
            return candidate->broker;
    return NO_NODE;
}

static Winner by_the_log(const RowTask *task, int64_t kept)
{
    int32_t survivor = has_just_run(task) ? task->partition->leader : survivor_ending_at(task->row, kept);
    if (survivor == NO_NODE && !task_accepted(task, CHANGE_ELECT_UNCLEAN))
        return (Winner){WON_CLEANLY, NO_NODE, UNKNOWN};
    return (Winner){WON_UNCLEANLY, survivor, kept};
}

static Winner by_the_metadata(const RowTask *task)
{
    const PlanRow *row = task->row;
    int32_t leader = task->partition->leader;
    if (!task_accepted(task, CHANGE_ELECT_UNCLEAN))
        return (Winner){WON_UNSEEN, NO_NODE, UNKNOWN};
    if (leader == NO_NODE ? chosen_was_in_sync(task) : leader == row->leader)
        return as_shown(row, row->leader);
    if (leader != NO_NODE && has_just_run(task))
        return as_shown(row, leader);
    return (Winner){WON_UNCLEANLY, NO_NODE, UNKNOWN};
}

/* Where the records from before the election end in the leader's log, or UNKNOWN. */
static int64_t end_of_old_records(const RowTask *task)
{
    const ReplicaLog *log = partition_log(task->partition, task->partition->leader);
    if (!log)
        return UNKNOWN;
    int64_t end = log_end_of_epoch(log, task->row->leader_epoch);
    bool all_epochs_read = log->log_start == 0 && log->epochs.count > 0 && log->epochs.count < EPOCHS_KEPT;
    return end == UNKNOWN && all_epochs_read ? 0 : end;
}

Winner winner_of(const RowTask *task)
{
    if (is_plain(task))
        return as_shown(task->row, task->row->leader);
    int64_t kept = end_of_old_records(task);
    return kept == UNKNOWN ? by_the_metadata(task) : by_the_log(task, kept);
}
