#include "actions/runner/requests.h"

#include "actions/runner/delivery.h"
#include "kafka/api/api.h"

#include <string.h>

static bool starts_with(IdList list, IdList head)
{
    return list.count >= head.count && ids_equal((IdList){list.ids, head.count}, head);
}

bool change_shows(ChangeKind request, const RowTask *task)
{
    const PlanRow *row = task->row;
    const Partition *partition = task->partition;
    IdList replicas = partition_replicas(partition);
    switch (request) {
    case CHANGE_ELECT_PREFERRED:
        return partition->leader == row->leader;
    case CHANGE_PUT_FIRST:
        return starts_with(replicas, IDS(row->leader));
    case CHANGE_ELECT_UNCLEAN:
        return partition->leader != NO_NODE;
    case CHANGE_COPY:
        return ids_subset(row->replicas, replicas);
    case CHANGE_ARRANGE:
        /* While it removes replicas, Kafka lists them after the target. After an election that is how the
         * list stood before the request, so there it shows nothing. */
        return ids_equal(replicas, row->replicas) ||
               (row->leader == NO_NODE && starts_with(replicas, row->replicas) &&
                partition_detail(partition)->removing.count == replicas.count - row->replicas.count);
    case CHANGE_CANCEL:
        return !partition_is_reassigning(partition);
    case CHANGE_RESTORE:
        return ids_equal(replicas, row->before);
    case CHANGE_COMMIT:
        return task->commit == row->offset;
    default:
        return false;
    }
}

static const char *describe(Job *job, ChangeKind request, const RowTasks *batch)
{
    static const char *const phrases[CHANGE_COUNT] = {
        [CHANGE_ELECT_PREFERRED] = "electing the preferred leader of",
        [CHANGE_PUT_FIRST] = "putting the chosen replica first in",
        [CHANGE_ELECT_UNCLEAN] = "electing uncleanly for",
        [CHANGE_COPY] = "starting to copy",
        [CHANGE_ARRANGE] = "setting the final replica list of",
        [CHANGE_CANCEL] = "cancelling the move of",
        [CHANGE_RESTORE] = "restoring the replica order of",
        [CHANGE_COMMIT] = "setting the group's commit on",
    };
    return arena_printf(&job->scratch, "%s %s", phrases[request], tasks_name(job, batch));
}

static bool record_intent(Job *job, ChangeKind request, const RowTasks *batch)
{
    JsonWriter json;
    job_begin(job, &json, ENTRY_INTENT, ROLE_TEXT, describe(job, request, batch));
    json_put_string(&json, "request", change_name(request));
    json_begin_array(&json, "rows");
    FOR_EACH (RowTask *, task, *batch)
        json_put_int(&json, NULL, (int64_t)(*task)->index);
    json_end_array(&json);
    return job_record(job, &json);
}

static bool elect(Job *job, Route route, ElectionType type, const RowTasks *batch, PartitionResults *results,
                  Fault *fault)
{
    LIST(PartitionName) names = {0};
    FOR_EACH (RowTask *, task, *batch)
        LIST_ADD(&job->scratch, names, (PartitionName){(*task)->row->topic, (*task)->row->partition});
    Call *call = elect_leaders_start(job->writer, route, (ElectLeadersAsk){type, names.items, names.count});
    return elect_leaders_finish(call, &job->scratch, results, fault);
}

static bool reassign(Job *job, Route route, const RowTasks *batch, PartitionResults *results, Fault *fault)
{
    LIST(ReassignmentAsk) asks = {0};
    FOR_EACH (RowTask *, task, *batch)
        LIST_ADD(&job->scratch, asks,
                 (ReassignmentAsk){.topic = (*task)->row->topic,
                                   .partition = (*task)->row->partition,
                                   .cancel = (*task)->verdict.request == CHANGE_CANCEL,
                                   .replicas = (*task)->verdict.replicas});
    Call *call = alter_reassignments_start(job->writer, route, asks.items, asks.count);
    return alter_reassignments_finish(call, &job->scratch, results, fault);
}

/* The commit keeps its epoch. That epoch ends at or after the cut, so a consumer finds the new offset sound,
 * and still notices a later truncation. */
static bool commit(Job *job, Route route, const RowTasks *batch, PartitionResults *results, Fault *fault)
{
    const Group *group = snapshot_group(job->snapshot, job->plan->group);
    LIST(OffsetCommitAsk) offsets = {0};
    FOR_EACH (RowTask *, task, *batch) {
        const PlanRow *row = (*task)->row;
        int32_t epoch = group_offset(group, row->topic, row->partition)->epoch;
        LIST_ADD(&job->scratch, offsets, (OffsetCommitAsk){row->topic, row->partition, row->offset, epoch});
    }
    Call *call = offset_commit_start(job->writer, route, group->id, offsets.items, offsets.count);
    return offset_commit_finish(call, &job->scratch, results, fault);
}

static bool exchange(Job *job, Route route, ChangeKind request, const RowTasks *batch,
                     PartitionResults *results, Fault *fault)
{
    if (request == CHANGE_COMMIT)
        return commit(job, route, batch, results, fault);
    if (request == CHANGE_ELECT_PREFERRED)
        return elect(job, route, ELECTION_PREFERRED, batch, results, fault);
    if (request == CHANGE_ELECT_UNCLEAN)
        return elect(job, route, ELECTION_UNCLEAN, batch, results, fault);
    return reassign(job, route, batch, results, fault);
}

static ChangeAnswer answer_for(Job *job, const PlanRow *row, const PartitionResults *results)
{
    FOR_EACH (const PartitionResult, result, *results)
        if (result->partition == row->partition && strcmp(result->topic, row->topic) == 0)
            return answer_from_code(job, result->code, result->message);
    return (ChangeAnswer){.delivery = DELIVERY_UNANSWERED, .why = "the reply did not mention it"};
}

/* A stopped terminal, a suspended process or a stuck disk can hold the runner up for any time. The limit
 * leaves room for each of the round's other questions to time out. */
static bool scan_is_fresh(const Job *job, Fault *fault)
{
    int64_t age = clock_monotonic() - job->judged_at;
    if (age <= 5 * job->settings->timeout + SECONDS(2))
        return true;
    *fault = (Fault){0};
    return fault_set(fault, FAULT_NETWORK, "kmedic was held up for %s, and must look again",
                     fmt_duration(age).text);
}

void requests_send(Job *job, ChangeKind request, const RowTasks *batch)
{
    Route route = {0};
    Fault fault = {0};
    bool routed = request == CHANGE_COMMIT ? route_to_coordinator(job, &route, &fault)
                                           : route_to_controller(job, job->snapshot, &route, &fault);
    if (!job_pause(job, 0) || !record_intent(job, request, batch))
        return;

    PartitionResults results = {0};
    route.deadline = request_deadline(job);
    bool answered =
        routed && scan_is_fresh(job, &fault) && exchange(job, route, request, batch, &results, &fault);

    ChangeAnswer *answers = ARENA_ARRAY(&job->scratch, ChangeAnswer, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        RowTask *task = batch->items[i];
        answers[i] = answered ? answer_for(job, task->row, &results) : answer_from_fault(job, &fault);
        answers[i].index = task->index;
        answers[i].subject = task_name(job, task);
        task->tries[request]++;
        task->effect_seen = false;
        task->in_doubt = answers[i].delivery != DELIVERY_REFUSED;
    }
    answers_record(job, request, answers, batch->count);
}
