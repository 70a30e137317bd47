/* Elects preferred leaders. */
#include "actions/executors/executors.h"
#include "actions/runner/job.h"

static Judgement judge(Job *job, const RowTask *task)
{
    const Partition *partition = task->partition;
    int32_t wanted = task->row->leader;
    IdList replicas = partition_replicas(partition);

    if (partition->leader == wanted)
        return JUDGED_DONE;
    if (task->effect_seen)
        return judged(job, NEXT_END, OUTCOME_PARTIAL, "broker %d was elected, and has lost leadership again",
                      wanted);
    if (partition_is_reassigning(partition))
        return judged(job, NEXT_STALE, OUTCOME_UNCHANGED, "it is being reassigned");
    if (replicas.count == 0 || replicas.ids[0] != wanted)
        return judged(job, NEXT_STALE, OUTCOME_UNCHANGED, "its replicas were %s and are now %s",
                      fmt_ids(task->row->before).text, fmt_ids(replicas).text);
    if (!snapshot_lists(job->snapshot, wanted) || !ids_contain(partition_isr(partition), wanted))
        return judged(job, NEXT_BLOCKED, OUTCOME_UNCHANGED, "broker %d is no longer in sync", wanted);
    return judged_due(OUTCOME_UNCHANGED, CHANGE_ELECT_PREFERRED, (IdList){0});
}

const Executor preferred_election_executor = {
    .acls = {{OPERATION_ALTER, ON_CLUSTER, ACL_ALWAYS}, {OPERATION_DESCRIBE, ON_TOPIC, ACL_ALWAYS}},
    .parts = PART_BIT(PART_REASSIGNMENTS),
    .judge = judge,
};
