/* clear-throttles: removes the replication throttles that no running reassignment accounts for. */
#include "actions/actions.h"
#include "actions/executors/executors.h"
#include "actions/plan/wording.h"
#include "actions/planning/config_plan.h"
#include "actions/planning/targets.h"
#include "actions/runner/history.h"
#include "base/text.h"
#include "model/throttles.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);
static bool admits_config(const PlanConfig *config);
static Reverse reverse;
static void explain(const Plan *plan, size_t row_limit, Doc *doc);

const Action clear_throttles_action = {
    .name = "clear-throttles",
    .usage = "",
    .summary = "remove the throttles that no reassignment needs",
    .parts = PART_BIT(PART_REASSIGNMENTS) | PART_BIT(PART_TOPIC_CONFIGS) | PART_BIT(PART_BROKER_CONFIGS),
    .draft = draft,
    .admits_config = admits_config,
    .explain = explain,
    .explain_command = config_plan_explain_command,
    .reverse = reverse,
    .executor = &throttle_executor,
};

/* Between two batches, or when paused, a plan has throttles and no reassignment. */
static bool check_none_reassigns(const History *history, Error *error)
{
    for (size_t i = 0; history && i < history_count(history); i++) {
        const Run *run = history_at(history, i);
        if (run->state == RUN_RUNNING && plan_moves_replicas(run->plan))
            return FAIL(error, STATUS_REFUSED,
                        "plan %s is moving replicas, and puts its throttles back when it ends; `kmedic "
                        "resume` follows it",
                        run->plan->id);
    }
    return true;
}

static void add_throttle(const Snapshot *snapshot, const Throttle *throttle, Plan *plan)
{
    if (throttle->out_of_reach) {
        plan_warn(plan,
                  "Broker %s is down, and still holds %s=%s from plan %s. Once it is back, `kmedic resume` "
                  "restores it.",
                  throttle->name, throttle->key, throttle->value ? throttle->value : "(not recorded)",
                  throttle->revert->plan);
        return;
    }
    PlanConfig config = {
        .scope = throttle->scope, .name = throttle->name, .key = throttle->key, .before = throttle->value};
    if (throttle->scope == SCOPE_TOPIC)
        config.topic_id = snapshot_topic(snapshot, throttle->name)->id;
    plan_add_config(plan, config);
}

static bool inherits_a_rate(const Broker *broker)
{
    FOR_EACH (const Config, config, broker->configs)
        if (config->source == CONFIG_CLUSTER && throttle_is_key(SCOPE_BROKER, config->key))
            return true;
    return false;
}

static void warn_of_the_rest(const Snapshot *snapshot, Plan *plan)
{
    IdList down = {0};
    bool inherited = false;
    FOR_EACH (const Broker, broker, snapshot->brokers) {
        if (broker->state == BROKER_DOWN)
            down = ids_with(&plan->arena, down, broker->id);
        inherited = inherited || inherits_a_rate(broker);
    }
    wording_warn_brokers(plan, down,
                         "A broker that is down keeps its throttle rates, and they cannot be read. Draft "
                         "this again after the return of %s.");
    if (inherited)
        plan_warn(
            plan,
            "A throttle rate is also set as the cluster's default. No reassignment sets that, so it stays.");

    PartitionCount moving = {0};
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition_is_reassigning(partition))
            partition_count_add(&moving, partition_topic(snapshot, partition)->name, partition->index);
    wording_warn(plan, moving, "The topics and brokers of running reassignments keep their throttles: %s.");
}

/* Configs that were not read cannot show that there is nothing to clear. */
static bool check_read(const Snapshot *snapshot, Part part, Plan *plan, Error *error)
{
    if (snapshot_knows(snapshot, part))
        return true;
    if (plan_is_empty(plan))
        return FAIL(error, STATUS_REFUSED, "no throttle was found, but not all %s could be read: %s",
                    part_name(part), targets_why_unknown(snapshot, part));
    plan_warn(plan, "Not all %s could be read, so some throttles may stay: %s.", part_name(part),
              targets_why_unknown(snapshot, part));
    return true;
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    if (!snapshot_knows(snapshot, PART_REASSIGNMENTS))
        return FAIL(error, STATUS_REFUSED,
                    "the running reassignments are not known (%s), so any throttle may still be needed",
                    targets_why_unknown(snapshot, PART_REASSIGNMENTS));
    if (!check_none_reassigns(intent->history, error))
        return false;

    ThrottleList orphans = orphan_throttles(&plan->arena, snapshot);
    FOR_EACH (const Throttle, throttle, orphans)
        add_throttle(snapshot, throttle, plan);
    warn_of_the_rest(snapshot, plan);
    if (!plan_is_empty(plan)) {
        size_t count = plan->configs.count;
        plan->confirm = arena_printf(&plan->arena, "clear %zu throttle%s", count, count == 1 ? "" : "s");
        plan->summary = arena_printf(&plan->arena, "clear %s that no reassignment needs",
                                     fmt_counted((int64_t)count, "throttle").text);
    }
    return check_read(snapshot, PART_TOPIC_CONFIGS, plan, error) &&
           check_read(snapshot, PART_BROKER_CONFIGS, plan, error);
}

static bool reverse(const Intent *intent, const Snapshot *snapshot, const Run *run, Plan *plan, Error *error)
{
    (void)intent;
    FOR_EACH (const PlanConfig, config, run->plan->configs) {
        const char *now, *obstacle = config_plan_why_no_undo(&plan->arena, snapshot, config, &now);
        PlanConfig back = *config;
        back.before = config->value;
        back.value = config->before;
        if (obstacle)
            plan_warn(plan, "This plan leaves out %s of %s %s: %s.", config->key, scope_name(config->scope),
                      config->name, obstacle);
        else if (!text_equal(now, config->before))
            plan_add_config(plan, back);
    }
    size_t count = plan->configs.count;
    if (count == 0)
        return plan->warnings.count == 0 ||
               FAIL(error, STATUS_REFUSED, "no throttle can be put back. %s", plan->warnings.items[0]);
    plan->summary = plan->confirm =
        arena_printf(&plan->arena, "%s %zu throttle%s", plan->configs.items[0].value ? "restore" : "clear",
                     count, count == 1 ? "" : "s");
    return true;
}

static bool admits_config(const PlanConfig *config)
{
    return throttle_is_key(config->scope, config->key) && !config->needs_revert;
}

static void explain(const Plan *plan, size_t row_limit, Doc *doc)
{
    doc_add(doc, ROLE_TEXT, 0, "%s",
            plan->undoes ? "These throttles will again slow down any listed replica that has to catch up."
                         : "Replicas that have to catch up will copy at full speed. If one of these "
                           "throttles was meant to stay, `kmedic plan undo` puts them back.");
    config_plan_explain(plan, row_limit, doc);
}
