/* Cancels reassignments. Kafka drops the new replicas and leaves the rest in the target's order, so the
 * earlier order is set afterwards. */
#include "actions/executors/cancel.h"

#include "actions/executors/cordons.h"
#include "actions/executors/executors.h"
#include "model/survivors.h"

void cancel_gather(Job *job)
{
    PartitionList offline = {0};
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->partition && task->partition->leader == NO_NODE &&
            partition_is_reassigning(task->partition))
            LIST_ADD(&job->scratch, offline, task->partition);
    if (offline.count)
        collector_read_replica_logs(job->collector, job->snapshot, &offline, LOG_EPOCHS);
}

Judgement cancel_judge(Job *job, const RowTask *task, Outcome so_far)
{
    if (cancel_keeps_data(job->snapshot, task->partition))
        return judged_due(so_far, CHANGE_CANCEL, (IdList){0});

    Judgement judgement =
        judged(job, NEXT_BLOCKED, so_far,
               "none of its old replicas is live and in sync, so a cancel could lose the only good replica");
    judgement.change = CHANGE_CANCEL;
    return judgement;
}

Judgement cancel_judge_reordering(Job *job, const RowTask *task, ChangeKind kind, IdList earlier)
{
    IdList cordoned = ids_common(&job->scratch, earlier, job->cordoned);
    if (cordoned.count == 0)
        return judged_due(OUTCOME_PARTIAL, kind, earlier);
    return judged(
        job, NEXT_END, OUTCOME_PARTIAL,
        "its reassignment was cancelled, but its replica order stays %s: Kafka will not reorder a list that "
        "names cordoned %s",
        fmt_ids(partition_replicas(task->partition)).text, fmt_nodes("broker", cordoned).text);
}

static void gather(Job *job)
{
    cordons_refresh(job);
    cancel_gather(job);
}

static Judgement judge(Job *job, const RowTask *task)
{
    const PlanRow *row = task->row;
    const PartitionDetail *detail = partition_detail(task->partition);
    IdList replicas = partition_replicas(task->partition);
    bool moving = partition_is_reassigning(task->partition);

    if (moving && ids_same_set(replicas, row->before) && ids_same_set(detail->adding, row->adding))
        return cancel_judge(job, task, OUTCOME_UNCHANGED);
    if (moving)
        return judged(job, NEXT_STALE, task_so_far(task),
                      "another reassignment has replaced the one in the plan");
    if (ids_equal(replicas, row->replicas))
        return JUDGED_DONE;
    if (ids_same_set(replicas, row->replicas))
        return cancel_judge_reordering(job, task, CHANGE_ARRANGE, row->replicas);
    bool accepted = task->record->made && task->record->delivery == DELIVERY_ACCEPTED;
    return judged(job, NEXT_STALE, accepted ? OUTCOME_PARTIAL : OUTCOME_UNCHANGED,
                  "its reassignment has ended, with replicas %s", fmt_ids(replicas).text);
}

static bool shares_a_partition(const Job *job, const Plan *other)
{
    FOR_EACH (const PlanRow, theirs, other->rows) {
        const Partition *partition = snapshot_partition(job->snapshot, theirs->topic, theirs->partition);
        if (!partition || !partition_is_reassigning(partition))
            continue;
        FOR_EACH (const RowTask, task, job->tasks)
            if (task->partition == partition)
                return true;
    }
    return false;
}

/* A runner whose reassignments are cancelled under it would only go on to its next ones. */
static void attend(Job *job)
{
    const Run *origin = runner_moving(job->history);
    Error error;
    if (!origin || origin->record->stopped_by || !shares_a_partition(job, origin->plan))
        return;
    if (runner_control(job->settings, origin, CONTROL_STOP, UNKNOWN, &error))
        job_notice(job, LEVEL_INFO, "plan %s began these reassignments, and will start no more",
                   origin->plan->id);
    else
        job_halt(job, error.status, "%s", error.message);
}

const Executor cancel_executor = {
    .acls = {{OPERATION_ALTER, ON_CLUSTER, ACL_ALWAYS}, {OPERATION_DESCRIBE, ON_TOPIC, ACL_ALWAYS}},
    .parts = PART_BIT(PART_REASSIGNMENTS),
    .gather = gather,
    .judge = judge,
    .attend = attend,
};
