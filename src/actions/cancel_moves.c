/* cancel-moves: drops the new replicas of running reassignments, and puts the old ones back in their order.
 */
#include "actions/actions.h"
#include "actions/executors/executors.h"
#include "actions/plan/wording.h"
#include "actions/planning/reassignment_planner.h"
#include "actions/planning/targets.h"
#include "actions/runner/history.h"
#include "base/text.h"
#include "model/health.h"
#include "model/survivors.h"

static void gather(const Intent *intent, Collector *collector, Snapshot *snapshot);
static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);
static bool admits(const Plan *plan, const PlanRow *row, Error *error);
static void explain(const Plan *plan, size_t row_limit, Doc *doc);
static void explain_command(const Plan *plan, Doc *doc);

const Action cancel_moves_action = {
    .name = "cancel-moves",
    .usage = "[--topic T | --only LIST]",
    .summary = "cancel running reassignments, and restore the replica order",
    .takes = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_ONLY),
    .parts = REASSIGNMENT_PARTS | PART_BIT(PART_TOPIC_CONFIGS),
    .gather = gather,
    .draft = draft,
    .admits = admits,
    .explain = explain,
    .explain_command = explain_command,
    .reverse = reassign_reverse,
    .executor = &cancel_executor,
};

/* Where the journal shows a reassignment to come from. Zeroed, it is external. */
typedef struct Origin {
    const Run *run;
    size_t run_index;
    IdList before;
} Origin;

typedef struct Cancelling {
    const Snapshot *snapshot;
    Plan *plan;
    Arena scratch;
    Origin *origins;        /* one for each of the snapshot's partitions */
    PartitionCount *by_run; /* one for each run in the history */
    PartitionCount external, under_min_isr, min_isr_unknown, cordoned;
} Cancelling;

static IdList old_replicas(Arena *arena, const Partition *partition)
{
    return ids_minus(arena, partition_replicas(partition), partition_detail(partition)->adding);
}

static bool is_reassignment_of(Cancelling *work, const Partition *partition, const PlanRow *row)
{
    return partition && partition_is_reassigning(partition) &&
           uuid_equal(partition_topic(work->snapshot, partition)->id, row->topic_id) &&
           ids_same_set(old_replicas(&work->scratch, partition), row->before) &&
           ids_same_set(partition_detail(partition)->adding,
                        ids_minus(&work->scratch, row->replicas, row->before));
}

/* Only a row that was sent and has not ended can be behind a reassignment. A later plan overrides. */
static void find_origins(Cancelling *work, const History *history)
{
    for (size_t index = 0; index < history_count(history); index++) {
        const Run *run = history_at(history, index);
        if (!plan_moves_replicas(run->plan))
            continue;
        for (size_t i = 0; i < MIN_OF(run->plan->rows.count, run->result.rows.count); i++) {
            const PlanRow *row = &run->plan->rows.items[i];
            Outcome outcome = run->result.rows.items[i].outcome;
            const Partition *partition = snapshot_partition(work->snapshot, row->topic, row->partition);
            if ((outcome == OUTCOME_PARTIAL || outcome == OUTCOME_UNKNOWN) &&
                is_reassignment_of(work, partition, row))
                work->origins[partition - work->snapshot->partitions.items] =
                    (Origin){run, index, row->before};
        }
    }
}

/* Kafka overwrites the order when a reassignment begins. One that only appends has most likely kept it.
 * Otherwise the leader tends to be the preferred one, and the ISR to be in the order that the list once had.
 */
static IdList guess_order(Arena *arena, const Partition *partition)
{
    IdList old = old_replicas(arena, partition);
    if (partition_detail(partition)->removing.count == 0 &&
        ids_equal(old, (IdList){partition_replicas(partition).ids, old.count}))
        return old;
    IdList hints = ids_union(arena, IDS(partition->leader), partition_isr(partition));
    return ids_union(arena, ids_common(arena, hints, old), old);
}

static bool skips(Cancelling *work, const Partition *partition)
{
    if (cancel_keeps_data(work->snapshot, partition))
        return false;
    IdList old = old_replicas(&work->scratch, partition);
    if (!partition_is_offline(work->snapshot, partition)) {
        plan_skip(work->plan, work->snapshot, partition,
                  "only its new replicas are in sync, so a cancel would delete the only good replica: let "
                  "the reassignment finish, or wait until one of %s is in sync again",
                  fmt_nodes("broker", old).text);
        return true;
    }
    IdList awaited = partition_awaits(&work->scratch, work->snapshot, partition);
    plan_skip(work->plan, work->snapshot, partition,
              "it is offline, and a cancel could delete the only good replica or elect a bad one: bring back "
              "%s, %sand cancel once it has a leader",
              fmt_nodes("broker", awaited.count > 0 ? awaited : old).text,
              partition_has_live_replica(work->snapshot, partition) ? "or use elect-unclean, " : "");
    return true;
}

static void add_row(Cancelling *work, const Partition *partition)
{
    const Origin *origin = &work->origins[partition - work->snapshot->partitions.items];
    PlanRow *row = plan_add_row(work->plan, work->snapshot, partition);
    IdList left = old_replicas(&work->scratch, partition);
    IdList order = origin->run ? origin->before : guess_order(&work->scratch, partition);
    if (!ids_equal(order, left) && snapshot_cordoned(&work->scratch, work->snapshot, order).count > 0) {
        order = left;
        partition_count_add(&work->cordoned, row->topic, row->partition);
    }
    row->replicas = ids_copy(&work->plan->arena, order);
    partition_count_add(origin->run ? &work->by_run[origin->run_index] : &work->external, row->topic,
                        row->partition);

    size_t staying = ids_common(&work->scratch, row->isr, row->replicas).count;
    int32_t min_isr = partition_topic(work->snapshot, partition)->min_isr;
    if (staying < row->isr.count && min_isr == UNKNOWN)
        partition_count_add(&work->min_isr_unknown, row->topic, row->partition);
    else if (staying < row->isr.count && (int64_t)staying < min_isr)
        partition_count_add(&work->under_min_isr, row->topic, row->partition);
}

static void warn(Cancelling *work, const History *history)
{
    for (size_t i = 0; history && i < history_count(history); i++) {
        const Run *run = history_at(history, i);
        if (work->by_run[i].count > 0)
            plan_warn(work->plan,
                      "Plan %s (%s), applied by %s, is reassigning %s. The earlier replica order comes from "
                      "that plan, which will start no more partitions.",
                      run->plan->id, run->plan->summary, run->user ? run->user : "an unknown user",
                      partition_count_text(&work->scratch, work->by_run[i]));
    }
    if (work->external.count > 0)
        plan_warn(work->plan,
                  "The reassignment of %s is external: %s. Kafka does not keep the earlier replica order, so "
                  "the order shown is a guess. Ask its owner first: a tool may start the reassignment again. "
                  "Its throttles stay: clear-throttles removes them.",
                  partition_count_text(&work->scratch, work->external),
                  history ? "no plan in this journal started it"
                          : "at least, no journal was read that says otherwise");
    wording_warn(work->plan, work->cordoned,
                 "The earlier replica order of %s is not restored: Kafka will not reorder a list that names "
                 "a cordoned broker.");
    wording_warn(
        work->plan, work->under_min_isr,
        "Without its new replicas, %s will be under min.insync.replicas, and acks=all writes will fail.");
    wording_warn(work->plan, work->min_isr_unknown,
                 "This drops in-sync replicas of %s, whose min.insync.replicas could not be read, so "
                 "acks=all writes may then fail.");
}

static bool is_reassigning(const Snapshot *snapshot, const Partition *partition)
{
    (void)snapshot;
    return partition_is_reassigning(partition);
}

static bool is_reassigning_offline(const Snapshot *snapshot, const Partition *partition)
{
    return partition_is_reassigning(partition) && partition_is_offline(snapshot, partition);
}

static void gather(const Intent *intent, Collector *collector, Snapshot *snapshot)
{
    PartitionList offline = targets_of(&snapshot->arena, intent, snapshot, is_reassigning_offline);
    if (offline.count > 0)
        collector_read_replica_logs(collector, snapshot, &offline, LOG_EPOCHS);
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    if (!targets_need_reassignments(snapshot, error))
        return false;
    Cancelling work = {.snapshot = snapshot, .plan = plan};
    work.origins = ARENA_ARRAY(&work.scratch, Origin, snapshot->partitions.count);
    work.by_run =
        ARENA_ARRAY(&work.scratch, PartitionCount, intent->history ? history_count(intent->history) : 0);
    if (intent->history)
        find_origins(&work, intent->history);

    PartitionList targets = targets_of(&work.scratch, intent, snapshot, is_reassigning);
    FOR_EACH (const Partition *const, target, targets)
        if (!skips(&work, *target))
            add_row(&work, *target);
    warn(&work, intent->history);
    arena_free(&work.scratch);
    if (!plan_is_empty(plan))
        plan->summary = plan->confirm = wording_phrase(plan, "cancel moving");
    return true;
}

static bool admits(const Plan *plan, const PlanRow *row, Error *error)
{
    (void)plan;
    Arena arena = {0};
    bool restores = ids_same_set(row->replicas, ids_minus(&arena, row->before, row->adding));
    arena_free(&arena);
    if (restores && row->adding.count + row->removing.count > 0 && row->leader == NO_NODE)
        return true;
    return FAIL(error, STATUS_BAD_INPUT,
                "a cancel drops the new replicas of a reassignment, and nothing else");
}

static void cells(Table *table, const PlanRow *row)
{
    TABLE_ROW(table, fmt_ids(row->adding).text);
    table_cell(table, "%s -> %s", fmt_ids(row->before).text, fmt_ids(row->replicas).text);
}

static void explain(const Plan *plan, size_t row_limit, Doc *doc)
{
    doc_add(
        doc, ROLE_TEXT, 0,
        "The new replicas are deleted with what they have copied. The old replicas stay. No data is lost.");
    wording_table(plan, row_limit, TABLE_CELLS("PARTITION", "DROPS", "REPLICAS"), cells, doc);
}

static void explain_command(const Plan *plan, Doc *doc)
{
    wording_kafka_intro(true, doc);
    doc_add(doc, ROLE_COMMAND, 2, "kafka-reassign-partitions.sh --bootstrap-server \"$BROKERS\" \\");
    doc_add(doc, ROLE_COMMAND, 4, "--cancel --preserve-throttles --reassignment-json-file %s",
            wording_plan_file(doc->arena, plan));
    wording_kafka_reassignment(plan, doc);
    doc_add(doc, ROLE_DIM, 0,
            "The second command restores the replica order. It fails if a replica is on a dead broker, and "
            "needs --additional while other reassignments run.");
}
