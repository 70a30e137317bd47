/* Elects a leader uncleanly. Kafka takes the first live replica in the list, however little it holds,
 * so the chosen one is put first, elected, and only then given its old place again. */
#include "actions/executors/executors.h"
#include "actions/executors/lowering.h"
#include "actions/executors/post_election.h"
#include "actions/executors/winner.h"
#include "base/text.h"
#include "model/survivors.h"

static bool starts_empty(const PlanRow *row)
{
    return !ids_contain(row->before, row->leader);
}

/* An external reassignment. The chosen replica is put first in its target, and it is left to run. A restart
 * replaces it. */
static bool keeps_reassignment(const PlanRow *row)
{
    return !starts_empty(row) && (row->adding.count > 0 || row->removing.count > 0);
}

static void gather(Job *job)
{
    PartitionList wanted = {0};
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->partition && (task->partition->leader == NO_NODE || winner_needs_logs(task)))
            LIST_ADD(&job->scratch, wanted, task->partition);
    if (wanted.count)
        collector_read_replica_logs(job->collector, job->snapshot, &wanted, LOG_EPOCHS | LOG_TIMES);

    /* Last, so that as little time as possible lies between the answer and the election. */
    IdList chosen = {0};
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->partition && task->partition->leader == NO_NODE)
            chosen = ids_with(&job->scratch, chosen, task->row->leader);
    collector_read_activity(job->collector, job->snapshot, chosen);
}

/* Before the election */

/* Whether a live replica is as the person who confirmed the plan saw it; if not, the judgement says how. */
static bool is_as_shown(Job *job, const RowTask *task, int32_t broker, Judgement *judgement)
{
    const ReplicaLog *now = partition_log(task->partition, broker),
                     *shown = plan_row_candidate(task->row, broker);
    const ReplicaLog *winner = plan_row_candidate(task->row, task->row->leader);
    Outcome so_far = judgement->outcome;

    bool lost_epoch = now && shown && now->log_end == shown->log_end && now->last_epoch == UNKNOWN &&
                      shown->last_epoch != UNKNOWN;
    if (!now || now->log_end == UNKNOWN || lost_epoch) {
        if (shown && shown->log_end == UNKNOWN)
            return true;
        *judgement = judged(job, NEXT_BLOCKED, so_far, "the replica on broker %d cannot be read: %s", broker,
                            now && now->error ? now->error : "no answer");
        return false;
    }
    if (shown && shown->log_end != UNKNOWN) {
        if (now->log_end == shown->log_end &&
            (now->last_epoch == shown->last_epoch || shown->last_epoch == UNKNOWN))
            return true;
        *judgement =
            judged(job, NEXT_STALE, so_far,
                   "the replica on broker %d ended at %s in epoch %s, and now ends at %s in epoch %s", broker,
                   fmt_count(shown->log_end).text, fmt_count(shown->last_epoch).text,
                   fmt_count(now->log_end).text, fmt_count(now->last_epoch).text);
        return false;
    }

    /* A replica that the plan did not weigh matters only if the winner lacks some of it. */
    const ReplicaLog *kept =
        winner && winner->log_end != UNKNOWN ? partition_log(task->partition, winner->broker) : NULL;
    bool within_winner =
        kept && kept->log_end != UNKNOWN && log_compare(kept, now) <= 0 && !logs_diverge(kept, now).diverged;
    if (within_winner || (log_is_empty(now) && broker != task->row->leader))
        return true;
    *judgement =
        judged(job, NEXT_STALE, so_far, "broker %d has a replica that the plan did not show, ending at %s",
               broker, fmt_count(now->log_end).text);
    return false;
}

static bool is_own_list(Job *job, const RowTask *task, IdList reordered)
{
    IdList replicas = partition_replicas(task->partition);
    const PartitionDetail *detail = partition_detail(task->partition);
    if (keeps_reassignment(task->row) && task_made(task, CHANGE_PUT_FIRST) &&
        ids_start_with(replicas, reordered))
        return ids_same_set(replicas, task->row->before);
    if (ids_equal(replicas, task->row->before))
        return ids_same_set(detail->adding, task->row->adding) &&
               ids_same_set(detail->removing, task->row->removing);
    if (keeps_reassignment(task->row) || !task_made(task, CHANGE_PUT_FIRST))
        return false;
    /* New replicas make it a reassignment, which lists old ones after them until there is a leader. */
    if (starts_empty(task->row))
        return ids_start_with(replicas, reordered) &&
               ids_subset(ids_minus(&job->scratch, replicas, reordered), task->row->before);
    return ids_equal(replicas, reordered) && !partition_is_reassigning(task->partition);
}

static IdList chosen_first(Job *job, const PlanRow *row)
{
    return ids_union(&job->scratch, IDS(row->leader), row->replicas);
}

static Outcome outcome_while_leaderless(const RowTask *task)
{
    /* Gaining a leader and losing it takes two epochs, so an unanswered election may have come and gone. */
    if (task_made(task, CHANGE_ELECT_UNCLEAN) && task->partition->leader_epoch - 2 >= task->row->leader_epoch)
        return OUTCOME_UNKNOWN;
    bool reordered = task->record->made && !ids_equal(partition_replicas(task->partition), task->row->before);
    return reordered ? OUTCOME_PARTIAL : OUTCOME_UNCHANGED;
}

/* The kind of broker for which Kafka has refused to reorder the list, or NULL. Of a broker that is down, only
 * such a refusal tells. */
static const char *bars_reordering(const RowTask *task)
{
    const RowRecord *entry = task->record;
    if (!task->tries[CHANGE_PUT_FIRST] || !entry->hopeless || starts_empty(task->row) || !entry->refusal)
        return NULL;
    if (text_contains(entry->refusal, "no such broker is registered"))
        return "an unregistered";
    return text_contains(entry->refusal, "cordon") ? "a cordoned" : NULL;
}

/* Whether the brokers that decide the election are as the plan counted on; if not, the judgement says how. */
static bool brokers_are_ready(Job *job, const RowTask *task, Judgement *judgement)
{
    int32_t chosen = task->row->leader;
    bool live = starts_empty(task->row) ? snapshot_lists(job->snapshot, chosen)
                                        : replica_is_live(job->snapshot, task->partition, chosen);
    Activity activity = live ? snapshot_broker(job->snapshot, chosen)->activity : ACTIVITY_INACTIVE;
    IdList starting = replicas_starting(&job->scratch, job->snapshot, task->partition);
    if (activity == ACTIVITY_INACTIVE)
        *judgement = judged(job, NEXT_BLOCKED, judgement->outcome, "broker %d, which was to lead it, is %s",
                            chosen, live ? "shutting down" : "down");
    else if (activity == ACTIVITY_UNANSWERED)
        *judgement = judged(job, NEXT_BLOCKED, judgement->outcome,
                            "the controller did not say whether broker %d can be elected", chosen);
    else if (job->snapshot->starting_unanswered && !job->plan->no_wait)
        *judgement = judged(job, NEXT_BLOCKED, judgement->outcome,
                            "the quorum did not say whether a broker that is down is starting");
    else if (starting.count > 0 && !job->plan->no_wait)
        *judgement =
            judged(job, NEXT_BLOCKED, judgement->outcome, "%s %s starting, and may bring every record back",
                   fmt_nodes("broker", starting).text, starting.count == 1 ? "is" : "are");
    else
        return true;
    return false;
}

static Judgement judge_leaderless(Job *job, const RowTask *task)
{
    const PlanRow *row = task->row;
    const Partition *partition = task->partition;
    IdList replicas = partition_replicas(partition), reordered = chosen_first(job, row);
    Judgement judgement = {.outcome = outcome_while_leaderless(task)};

    if (!is_own_list(job, task, reordered))
        return judged(job, NEXT_STALE, task_so_far(task), "its replicas were %s and are now %s%s",
                      fmt_ids(row->before).text, fmt_ids(replicas).text,
                      partition_is_reassigning(partition) ? ", in a reassignment" : "");
    if (!brokers_are_ready(job, task, &judgement))
        return judgement;
    if (job->snapshot->eligible_enabled && !partition_detail(partition)->eligible_known)
        return judged(job, NEXT_BLOCKED, judgement.outcome, "its eligible leaders cannot be read");
    FOR_EACH_ID (broker, row->before)
        if (replica_is_live(job->snapshot, partition, broker) && !is_as_shown(job, task, broker, &judgement))
            return judgement;

    Pick pick = election_pick(job->snapshot, partition);
    int32_t winner = pick.broker == row->leader && !keeps_reassignment(row)
                         ? pick.broker
                         : election_pick_after(job->snapshot, partition, reordered).broker;
    if (winner != row->leader && winner != NO_NODE)
        return judged(job, NEXT_STALE, judgement.outcome,
                      "Kafka would now elect broker %d, in any replica order", winner);
    if (clock_wall() - job->run->confirmed_at > CONFIRMATION_LIFE)
        return judged(job, NEXT_LEAVE, judgement.outcome,
                      "its confirmation is more than %s old; apply the plan again, or draft it anew",
                      fmt_duration(CONFIRMATION_LIFE).text);
    if (pick.broker == row->leader && (!keeps_reassignment(row) || ids_start_with(replicas, row->replicas)))
        return judged_due(judgement.outcome, CHANGE_ELECT_UNCLEAN, (IdList){0});
    if (!ids_equal(replicas, row->before))
        return judged(job, NEXT_BLOCKED, judgement.outcome,
                      "broker %d is first in its list, but Kafka would not elect it", row->leader);
    IdList ahead = replicas_ahead_of(&job->scratch, job->snapshot, partition, row->leader);
    if (bars_reordering(task))
        return judged(job, NEXT_LEAVE, judgement.outcome,
                      "Kafka will not reorder a list that names %s broker: stop %s, draft this again, and "
                      "start %s after the election",
                      bars_reordering(task), fmt_nodes("broker", ahead).text,
                      ahead.count == 1 ? "it" : "them");
    return judged_due(judgement.outcome, CHANGE_PUT_FIRST, reordered);
}

/* After it */

static bool was_elected(const RowTask *task)
{
    return task->record->truncation_recorded ||
           (task_accepted(task, CHANGE_ELECT_UNCLEAN) && !task->in_doubt) || winner_came_at_once(task) ||
           (task_made(task, CHANGE_ELECT_UNCLEAN) && task->partition->leader != NO_NODE);
}

/* The partition has a leader, and its list is as it should be. */
static Judgement judge_winner(Job *job, const RowTask *task)
{
    int32_t leader = task->partition->leader, chosen = task->row->leader;
    Winner winner = winner_of(task);
    if (task->record->truncation_recorded ? task->record->won : winner.broker == chosen)
        return JUDGED_DONE;
    if (leader != chosen)
        return judged(job, NEXT_END, OUTCOME_PARTIAL, "broker %d leads it, and not broker %d", leader,
                      chosen);
    if (!task->record->truncation_recorded && winner.result == WON_UNSEEN)
        return judged(job, NEXT_BLOCKED, OUTCOME_UNKNOWN,
                      "broker %d leads it, but its log does not show whether it was elected", leader);
    return judged(job, NEXT_END, OUTCOME_PARTIAL,
                  "broker %d leads it, but with another log than the one that was chosen", leader);
}

static Judgement judge_led(Job *job, const RowTask *task)
{
    const PlanRow *row = task->row;
    const Partition *partition = task->partition;
    IdList replicas = partition_replicas(partition), reordered = chosen_first(job, row);
    bool elected = was_elected(task), moving = partition_is_reassigning(partition);

    if (!elected && ids_equal(replicas, row->before))
        return judged(job, task->record->made ? NEXT_END : NEXT_STALE, OUTCOME_UNCHANGED,
                      "it has a leader again, broker %d, and needs no election", partition->leader);
    if (!task->record->made)
        return judged(job, NEXT_STALE, OUTCOME_UNCHANGED, "it has a leader again, broker %d",
                      partition->leader);
    if (keeps_reassignment(row) && !elected)
        return judged(job, NEXT_END, OUTCOME_PARTIAL,
                      "it has a leader again, broker %d, and its reassignment now has the target %s",
                      partition->leader, fmt_ids(reordered).text);
    if (keeps_reassignment(row) || (ids_equal(replicas, row->replicas) && !moving)) {
        if (partition->leader == NO_NODE)
            return judged(job, NEXT_END, OUTCOME_PARTIAL, "it was elected, and has lost its leader again");
        return judge_winner(job, task);
    }
    if (partition->leader == NO_NODE)
        return judged(job, NEXT_BLOCKED, OUTCOME_PARTIAL, "it was elected, and has lost its leader again");

    if (starts_empty(row) && ids_subset(row->replicas, replicas)) {
        /* An election does not wake a pending reassignment; repeating its target does. */
        if (ids_subset(row->replicas, partition_isr(partition)) && !task_accepted(task, CHANGE_ARRANGE))
            return judged_due(OUTCOME_PARTIAL, CHANGE_ARRANGE, row->replicas);
        return judged(job, NEXT_BLOCKED, OUTCOME_PARTIAL,
                      "it has a leader, but its reassignment to %s has not finished",
                      fmt_ids(row->replicas).text);
    }
    if (moving || !ids_equal(replicas, reordered))
        return judged(job, NEXT_STALE, OUTCOME_PARTIAL, "somebody else has since set its replicas to %s",
                      fmt_ids(replicas).text);
    return judged_due(OUTCOME_PARTIAL, CHANGE_ARRANGE, row->replicas);
}

static Judgement judge(Job *job, const RowTask *task)
{
    if (task->partition->leader != NO_NODE || was_elected(task))
        return judge_led(job, task);

    /* A reordered list stays the plan's to put back, once anything has given the partition a leader. */
    const PlanRow *row = task->row;
    Judgement judgement = judge_leaderless(job, task);
    bool reordered = judgement.outcome != OUTCOME_UNCHANGED && is_own_list(job, task, chosen_first(job, row));
    if (!reordered || keeps_reassignment(row) ||
        (judgement.next != NEXT_STALE && judgement.next != NEXT_LEAVE))
        return judgement;
    if (starts_empty(row))
        return judged(job, NEXT_LEAVE, judgement.outcome,
                      "%s. Empty broker %d is first in its list, so an unclean election would erase the "
                      "records of every replica: use elect-unclean, which puts the chosen replica first",
                      judgement.detail, row->leader);
    return judged(job, NEXT_LEAVE, judgement.outcome,
                  "%s. `kmedic resume` restores the replica order once the partition has a leader",
                  judgement.detail);
}

static const char *tell_truncation(Job *job, const RowTask *task, const TruncationEntry *entry)
{
    Buf text = {0};
    if (entry->leader == NO_NODE)
        buf_printf(&text, "a leader was elected for %s", task_name(job, task));
    else
        buf_printf(&text, "broker %d was elected for %s", entry->leader, task_name(job, task));
    if (entry->truncation.offset == UNKNOWN)
        buf_puts(&text, ", whose log is truncated at an offset that could not be read");
    else
        buf_printf(&text, ", whose log is truncated at offset %s", fmt_count(entry->truncation.offset).text);
    if (entry->last_timestamp != UNKNOWN)
        buf_printf(&text, ", after a record of %s", fmt_timestamp(entry->last_timestamp).text);
    return buf_finish(&text, &job->scratch);
}

static void record_truncation(Job *job, const RowTask *task)
{
    const PlanRow *row = task->row;
    Winner winner = winner_of(task);
    if (winner.result != WON_UNCLEANLY)
        return;
    const ReplicaLog *shown = plan_row_candidate(row, winner.broker);
    bool chosen = winner.broker == row->leader;
    TruncationEntry entry = {
        .truncation = {job->plan->id, row->topic, row->topic_id, row->partition, .at = clock_wall(),
                       .offset = winner.end},
        .row = (int64_t)task->index,
        .leader = winner.broker,
        .last_timestamp = shown ? shown->last_timestamp : UNKNOWN,
        .lost_at_least = chosen ? row->lost_at_least : UNKNOWN,
        .groups_complete = job->plan->groups_complete && chosen,
    };
    FOR_EACH_ID (broker, row->before)
        if (!plan_row_candidate(row, broker))
            entry.truncation.absent = ids_with(&job->scratch, entry.truncation.absent, broker);
    FOR_EACH (const GroupOffset, group, row->groups)
        if (group->committed > winner.end)
            LIST_ADD(&job->scratch, entry.truncation.groups, *group);
    job_record_truncation(job, &entry, tell_truncation(job, task, &entry));
}

static void attend(Job *job)
{
    RowTasks starting = {0};
    FOR_EACH (RowTask, task, job->tasks) {
        if (!job->halted && task->partition && !task->record->truncation_recorded && was_elected(task))
            record_truncation(job, task);
        if (task->active && task->judgement.next == NEXT_SEND && task->judgement.change == CHANGE_PUT_FIRST)
            LIST_ADD(&job->scratch, starting, task);
    }
    lowering_record(job, &starting);
}

static void conclude(Job *job)
{
    post_election_conclude(job);
    if (!job->halted)
        lowering_settle(job);
}

const Executor unclean_election_executor = {
    .acls = {{OPERATION_ALTER, ON_CLUSTER, ACL_ALWAYS}, {OPERATION_DESCRIBE, ON_TOPIC, ACL_ALWAYS}},
    .parts = PART_BIT(PART_REASSIGNMENTS) | PART_BIT(PART_ELIGIBLE),
    .gather = gather,
    .judge = judge,
    .attend = attend,
    .conclude = conclude,
};
