/* elect-preferred: gives each partition back to the first broker in its replica list. */
#include "actions/actions.h"
#include "actions/executors/executors.h"
#include "actions/plan/wording.h"
#include "actions/planning/targets.h"
#include "model/health.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);
static bool admits(const Plan *plan, const PlanRow *row, Error *error);
static void explain(const Plan *plan, size_t row_limit, Doc *doc);
static void explain_command(const Plan *plan, Doc *doc);

const Action elect_preferred_action = {
    .name = "elect-preferred",
    .usage = "[--topic T [--partition P] | --only LIST]",
    .summary = "hand each partition back to its preferred leader",
    .takes = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_PARTITION) | ARG_BIT(ARG_ONLY),
    .parts = PART_BIT(PART_REASSIGNMENTS),
    .draft = draft,
    .admits = admits,
    .explain = explain,
    .explain_command = explain_command,
    .why_no_reverse =
        "a preferred election has no reverse: Kafka only elects the first replica. To make another replica "
        "the leader, put that replica first with reassign, then run elect-preferred",
    .executor = &preferred_election_executor,
};

static bool is_out_of_place(const Snapshot *snapshot, const Partition *partition)
{
    return partition->replica_count > 0 &&
           (partition->leader != partition->ids[0] || partition_is_offline(snapshot, partition));
}

/* What is wrong with the preferred leader, or NULL. */
static const char *obstacle(const Snapshot *snapshot, const Partition *partition)
{
    int32_t preferred = partition->ids[0];
    switch (replica_state(snapshot, partition, preferred)) {
    case REPLICA_IN_SYNC:
        break;
    case REPLICA_DOWN:
        return "is down: bring it back, or evacuate it";
    case REPLICA_FAILED_DIR:
        return "has its replica in a failed log directory";
    default:
        return "is not in sync: try again once it has caught up";
    }
    if (snapshot_broker(snapshot, preferred)->state != BROKER_UP)
        return "does not answer from here, and may not answer clients";
    return NULL;
}

static void draft_partition(const Snapshot *snapshot, const Partition *partition, Plan *plan)
{
    const char *problem = obstacle(snapshot, partition);
    if (partition_is_offline(snapshot, partition))
        plan_skip(plan, snapshot, partition, "it is offline: bring its brokers back, or see elect-unclean");
    else if (partition_is_reassigning(partition))
        plan_skip(plan, snapshot, partition, "it is being reassigned: try again once that has ended");
    else if (problem)
        plan_skip(plan, snapshot, partition, "its preferred leader, broker %d, %s", partition->ids[0],
                  problem);
    else
        plan_add_row(plan, snapshot, partition)->leader = partition->ids[0];
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)error;
    PartitionList targets = targets_of(&plan->arena, intent, snapshot, is_out_of_place);
    FOR_EACH (const Partition *, target, targets)
        if (is_out_of_place(snapshot, *target))
            draft_partition(snapshot, *target, plan);
    if (plan_is_empty(plan))
        return true;

    if (!snapshot_knows(snapshot, PART_REASSIGNMENTS))
        plan_warn(plan,
                  "The running reassignments are not known (%s), so some of these partitions may be in one.",
                  targets_why_unknown(snapshot, PART_REASSIGNMENTS));
    size_t count = plan->rows.count;
    plan->confirm = arena_printf(&plan->arena, "move %zu leader%s", count, count == 1 ? "" : "s");
    plan->summary = wording_phrase(plan, "restore the preferred leader of");
    return true;
}

static bool admits(const Plan *plan, const PlanRow *row, Error *error)
{
    (void)plan;
    if (ids_equal(row->before, row->replicas) && row->leader == row->replicas.ids[0])
        return true;
    return FAIL(error, STATUS_BAD_INPUT, "a preferred election keeps the replicas and elects the first");
}

static void cells(Table *table, const PlanRow *row)
{
    table_cell(table, "%d -> %d", row->leader_before, row->leader);
    TABLE_ROW(table, fmt_ids(row->replicas).text);
}

static void explain(const Plan *plan, size_t row_limit, Doc *doc)
{
    doc_add(doc, ROLE_TEXT, 0,
            "No data is copied or lost: each new leader is in sync. Clients retry for a moment while they "
            "find the new leader.");
    wording_table(plan, row_limit, TABLE_CELLS("PARTITION", "LEADER", "REPLICAS"), cells, doc);
}

static void explain_command(const Plan *plan, Doc *doc)
{
    wording_kafka_intro(plan->rows.count > 1, doc);
    wording_kafka_election(plan, "preferred", doc);
}
