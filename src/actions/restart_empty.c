/* restart-empty: brings back, with no records, a partition of which no replica survives. */
#include "actions/actions.h"
#include "actions/executors/executors.h"
#include "actions/plan/wording.h"
#include "actions/planning/loss.h"
#include "actions/planning/placement.h"
#include "actions/planning/targets.h"
#include "model/survivors.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);
static bool admits(const Plan *plan, const PlanRow *row, Error *error);
static void explain(const Plan *plan, size_t row_limit, Doc *doc);
static void explain_command(const Plan *plan, Doc *doc);

const Action restart_empty_action = {
    .name = "restart-empty",
    .usage = "--topic T --partition P [--no-wait]",
    .summary = "restart a partition that has no surviving replica; loses all its data",
    .takes = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_PARTITION) | ARG_BIT(ARG_NO_WAIT),
    .requires = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_PARTITION),
    .parts = PART_BIT(PART_MIN_ISR) | PART_BIT(PART_TOPIC_CONFIGS) | PART_BIT(PART_REASSIGNMENTS) |
             PART_BIT(PART_LOG_DIRS),
    .weighs_load = true,
    .gather = loss_gather,
    .draft = draft,
    .admits = admits,
    .explain = explain,
    .explain_command = explain_command,
    .effect = EFFECT_EMPTIES_LOG,
    .why_no_reverse = LOSS_HAS_NO_REVERSE,
    .executor = &unclean_election_executor,
};

/* As many as there were, or as there are brokers for. */
static IdList place_replicas(Plan *plan, const Snapshot *snapshot, IdList lost)
{
    Placement *placement = placement_new(&plan->arena, snapshot, (IdList){0}, lost, UNKNOWN);
    IdList chosen = {0};
    bool shares_rack = false;
    while (chosen.count < lost.count) {
        Choice choice = placement_choose(placement, (Vacancy){.staying = chosen, .leads = chosen.count == 0});
        if (choice.broker == NO_NODE)
            break;
        chosen = ids_with(&plan->arena, chosen, choice.broker);
        shares_rack |= choice.shares_rack;
    }
    if (chosen.count > 0 && chosen.count < lost.count)
        plan_warn(plan, "The partition will have %s instead of %zu: no other broker can take a replica.",
                  fmt_counted((int64_t)chosen.count, "replica").text, lost.count);
    if (shares_rack)
        plan_warn(plan, "Some of its replicas will share a rack: no broker in another rack can take them.");
    return chosen;
}

static void draft_partition(const Intent *intent, Plan *plan, const Snapshot *snapshot,
                            const Partition *partition)
{
    int32_t survivor = kafka_pick(snapshot, partition).broker;
    if (survivor != NO_NODE) {
        plan_skip(
            plan, snapshot, partition, "a replica survives on broker %d: keep it with elect-unclean %s",
            survivor,
            wording_options(&plan->arena, partition_topic(snapshot, partition)->name, partition->index));
        return;
    }
    if (partition_is_reassigning(partition)) {
        plan_skip(plan, snapshot, partition,
                  "it is being reassigned, and none of its brokers runs: start one of them, with an empty "
                  "disk if necessary, and use elect-unclean");
        return;
    }
    IdList replicas = place_replicas(plan, snapshot, partition_replicas(partition));
    if (replicas.count == 0) {
        plan_skip(plan, snapshot, partition,
                  "no other broker can take it: start one, or give one a working disk");
        return;
    }
    PlanRow *row = plan_add_row(plan, snapshot, partition);
    row->replicas = replicas;
    row->leader = replicas.ids[0];
    GroupOffsetList commits = group_offsets_on(&plan->arena, snapshot, partition);
    row->lost_at_least = least_loss(partition, commits, 0);
    row->groups = groups_past(&plan->arena, commits, 0);

    loss_finish(intent, plan, snapshot);
    plan->confirm = wording_phrase(plan, "lose all data on");
    plan->summary = arena_printf(&plan->arena, "restart %s empty", wording_row(&plan->arena, row));
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    if (!targets_need_reassignments(snapshot, error))
        return false;
    const Partition *partition = snapshot_partition(snapshot, intent->topic, intent->partition);
    if (!loss_skips(intent, plan, snapshot, partition))
        draft_partition(intent, plan, snapshot, partition);
    return true;
}

static bool admits(const Plan *plan, const PlanRow *row, Error *error)
{
    if (plan->loses_data && row->leader != NO_NODE && !ids_contain(row->before, row->leader))
        return true;
    return FAIL(error, STATUS_BAD_INPUT, "a restart loses data, and elects a broker that was not a replica");
}

static void explain(const Plan *plan, size_t row_limit, Doc *doc)
{
    (void)row_limit;
    FOR_EACH (const PlanRow, row, plan->rows) {
        doc_add(doc, ROLE_CRITICAL, 0, "This loses every record of %s-%d, and cannot be undone.", row->topic,
                row->partition);
        doc_add(doc, ROLE_TEXT, 0, "Do it only if the data on %s is permanently lost.",
                fmt_nodes("broker", row->before).text);
        doc_gap(doc);
        doc_add(doc, ROLE_TEXT, 2, "The partition starts again at offset 0 on %s.",
                fmt_nodes("broker", row->replicas).text);
        if (row->lost_at_least > 0)
            doc_add(doc, ROLE_TEXT, 2, "Its log had reached at least offset %s.",
                    fmt_count(row->lost_at_least).text);
        loss_explain_groups(row, 0, doc);
    }
}

static void explain_command(const Plan *plan, Doc *doc)
{
    wording_kafka_intro(true, doc);
    wording_kafka_reassignment(plan, doc);
    wording_kafka_election(plan, "unclean", doc);
}
