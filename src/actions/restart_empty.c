/* restart-empty: brings back, with no records, partitions of which no replica survives. */
#include "actions/actions.h"
#include "actions/executors/executors.h"
#include "actions/plan/wording.h"
#include "actions/planning/loss.h"
#include "actions/planning/placement.h"
#include "actions/planning/targets.h"
#include "model/health.h"
#include "model/survivors.h"

static bool check(const Intent *intent, Error *error);
static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);
static bool admits(const Plan *plan, const PlanRow *row, Error *error);
static void explain(const Plan *plan, size_t row_limit, Doc *doc);
static void explain_command(const Plan *plan, Doc *doc);

const Action restart_empty_action = {
    .name = "restart-empty",
    .usage = "(--topic T --partition P | --only LIST | --all-offline) [--lost IDS] [--empty IDS] [--no-wait]",
    .summary = "restart a partition that has no surviving replica; loses all its data",
    .takes = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_PARTITION) | ARG_BIT(ARG_ALL_OFFLINE) | ARG_BIT(ARG_NO_WAIT) |
             ARG_BIT(ARG_ONLY) | ARG_BIT(ARG_LOST) | ARG_BIT(ARG_EMPTY),
    .requires = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_PARTITION),
    .parts = PART_BIT(PART_MIN_ISR) | PART_BIT(PART_TOPIC_CONFIGS) | PART_BIT(PART_REASSIGNMENTS) |
             PART_BIT(PART_LOG_DIRS),
    .weighs_load = true,
    .check = check,
    .gather = loss_gather,
    .draft = draft,
    .admits = admits,
    .explain = explain,
    .explain_command = explain_command,
    .effect = EFFECT_EMPTIES_LOG,
    .why_no_reverse = LOSS_HAS_NO_REVERSE,
    .executor = &unclean_election_executor,
};

typedef struct Restart {
    const Snapshot *snapshot;
    Plan *plan;
    Arena scratch;
    Placement *placement;
    const GroupOffsetList *commits; /* by place in the snapshot */
    PartitionCount fewer, sharing, moving;
} Restart;

static bool check(const Intent *intent, Error *error)
{
    if (intent_has(intent, ARG_TOPIC) || loss_names_disks(intent))
        return true;
    return FAIL(error, STATUS_BAD_INPUT,
                "to restart many partitions empty, say whose data is gone with --lost or --empty");
}

/* As many as it should have, or as there are brokers for. A running broker in the old list has its replica
 * in a failed log directory, and Kafka would not make it a second one. */
static IdList place_replicas(Restart *work, const Partition *partition)
{
    const char *topic = partition_topic(work->snapshot, partition)->name;
    size_t factor = partition->replica_count - partition_detail(partition)->removing.count;
    IdList chosen = {0};
    bool shares_rack = false;
    while (chosen.count < factor) {
        Vacancy vacancy = {
            .staying = chosen, .leads = chosen.count == 0, .barred = partition_replicas(partition)};
        Choice choice = placement_choose(work->placement, vacancy);
        if (choice.broker == NO_NODE)
            break;
        placement_assign(work->placement, choice.broker, 0, vacancy.leads);
        chosen = ids_with(&work->scratch, chosen, choice.broker);
        shares_rack |= choice.shares_rack;
    }
    if (chosen.count > 0 && chosen.count < factor)
        partition_count_add(&work->fewer, topic, partition->index);
    if (shares_rack)
        partition_count_add(&work->sharing, topic, partition->index);
    return ids_copy(&work->plan->arena, chosen);
}

static bool skips_survivor(Restart *work, const Partition *partition)
{
    FOR_EACH_ID (broker, partition_replicas(partition)) {
        if (!replica_is_live(work->snapshot, partition, broker))
            continue;
        plan_skip(work->plan, work->snapshot, partition,
                  "a replica survives on broker %d: keep it with elect-unclean %s", broker,
                  wording_options(&work->scratch, partition_topic(work->snapshot, partition)->name,
                                  partition->index));
        return true;
    }
    return false;
}

static void draft_partition(Restart *work, const Partition *partition)
{
    IdList replicas = place_replicas(work, partition);
    if (replicas.count == 0) {
        plan_skip(work->plan, work->snapshot, partition,
                  "no other broker can take it: start one, or give one a working disk");
        return;
    }
    PlanRow *row = plan_add_row(work->plan, work->snapshot, partition);
    row->replicas = replicas;
    row->leader = replicas.ids[0];
    GroupOffsetList commits = work->commits[partition - work->snapshot->partitions.items];
    row->lost_at_least = least_loss(partition, commits, 0);
    row->groups = groups_past(&work->plan->arena, commits, 0);
    if (partition_is_reassigning(partition))
        partition_count_add(&work->moving, row->topic, row->partition);
}

static void finish(const Intent *intent, const Restart *work)
{
    Plan *plan = work->plan;
    wording_warn(plan, work->fewer,
                 "There will be fewer replicas of %s than before: no other broker can take one. The lower "
                 "replication factor stays a finding: raise it with set-replication once there are more "
                 "brokers.");
    wording_warn(plan, work->sharing,
                 "Replicas of %s will share a rack: no broker in another rack can take them.");
    wording_warn(plan, work->moving, "This replaces the running reassignment of %s.");
    loss_finish(intent, plan, work->snapshot);
    plan->confirm = wording_phrase(plan, "lose all data on");
    plan->summary =
        plan->rows.count == 1
            ? arena_printf(&plan->arena, "restart %s empty", wording_row(&plan->arena, plan->rows.items))
            : arena_printf(&plan->arena, "%s empty", wording_phrase(plan, "restart"));
}

static bool has_nothing_left(const Snapshot *snapshot, const Partition *partition)
{
    return partition_is_offline(snapshot, partition) && !partition_has_live_replica(snapshot, partition);
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    if (!targets_need_reassignments(snapshot, error))
        return false;
    Restart work = {.snapshot = snapshot, .plan = plan};
    work.placement = placement_new(&work.scratch, snapshot, (IdList){0}, (IdList){0}, UNKNOWN);
    work.commits = group_offsets_on_each(&work.scratch, snapshot);
    PartitionList targets =
        targets_of(&work.scratch, intent, snapshot,
                   intent_has(intent, ARG_ALL_OFFLINE) ? has_nothing_left : partition_is_offline);
    FOR_EACH (const Partition *, target, targets)
        if (!loss_skips(intent, plan, snapshot, *target) && !skips_survivor(&work, *target) &&
            !loss_skips_returnable(intent, plan, snapshot, *target))
            draft_partition(&work, *target);
    if (!plan_is_empty(plan))
        finish(intent, &work);
    arena_free(&work.scratch);
    return true;
}

static bool admits(const Plan *plan, const PlanRow *row, Error *error)
{
    if (plan->loses_data && row->leader != NO_NODE && !ids_contain(row->before, row->leader))
        return true;
    return FAIL(error, STATUS_BAD_INPUT, "a restart loses data, and elects a broker that was not a replica");
}

static void explain_one(const PlanRow *row, Doc *doc)
{
    doc_gap(doc);
    doc_add(doc, ROLE_TEXT, 2, "The partition starts again at offset 0 on %s.",
            fmt_nodes("broker", row->replicas).text);
    if (row->lost_at_least > 0)
        doc_add(doc, ROLE_TEXT, 2, "Its log had reached at least offset %s.",
                fmt_count(row->lost_at_least).text);
    loss_explain_groups(row, 0, doc);
}

static void cells(Table *table, const PlanRow *row)
{
    table_cell(table, "%s -> %s", fmt_ids(row->before).text, fmt_ids(row->replicas).text);
    TABLE_ROW(table, fmt_count(row->lost_at_least).text);
}

static void explain_many(const Plan *plan, size_t row_limit, Doc *doc)
{
    doc_add(doc, ROLE_TEXT, 0, "Each partition starts again at offset 0, on new replicas.");
    wording_table(plan, row_limit, TABLE_CELLS("PARTITION", "REPLICAS", ">LOG HAD REACHED"), cells, doc);
    for (size_t i = 0; i < MIN_OF(plan->rows.count, row_limit); i++) {
        const PlanRow *row = &plan->rows.items[i];
        if (row->groups.count == 0)
            continue;
        doc_gap(doc);
        doc_add(doc, ROLE_HEADING, 0, "%s", wording_row(doc->arena, row));
        loss_explain_groups(row, 0, doc);
    }
}

static void explain(const Plan *plan, size_t row_limit, Doc *doc)
{
    bool alone = plan->rows.count == 1;
    IdList holders = {0};
    FOR_EACH (const PlanRow, row, plan->rows)
        holders = ids_union(doc->arena, holders, row->before);
    doc_add(doc, ROLE_CRITICAL, 0, "This loses every record of %s, and cannot be undone.",
            alone ? wording_row(doc->arena, plan->rows.items)
                  : fmt_counted((int64_t)plan->rows.count, "partition").text);
    doc_add(doc, ROLE_TEXT, 0, "Do it only if the data on %s is permanently lost.",
            fmt_nodes("broker", ids_sorted(doc->arena, holders)).text);
    if (alone)
        explain_one(plan->rows.items, doc);
    else
        explain_many(plan, row_limit, doc);
}

static void explain_command(const Plan *plan, Doc *doc)
{
    wording_kafka_intro(true, doc);
    wording_kafka_reassignment(plan, doc);
    wording_kafka_election(plan, "unclean", doc);
}
