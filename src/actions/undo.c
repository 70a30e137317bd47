/* undo: drafts the reverse of what an applied plan really did, for another action's steps to carry out. */
#include "actions/actions.h"
#include "actions/executors/executors.h"
#include "actions/plan/wording.h"
#include "actions/planning/config_plan.h"
#include "actions/planning/reassignment_planner.h"
#include "actions/planning/targets.h"
#include "actions/runner/history.h"
#include "base/text.h"
#include "model/min_isr.h"
#include "model/survivors.h"

static void gather(const Intent *intent, Collector *collector, Snapshot *snapshot);
static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);

const Action undo_action = {
    .name = "undo",
    .usage = "--id PLAN [--throttle RATE]",
    .summary = "reverse an applied plan, where that is possible",
    .takes = ARG_BIT(ARG_ID) | ARG_BIT(ARG_THROTTLE),
    .requires = ARG_BIT(ARG_ID),
    .parts = MOVE_PARTS | PART_BIT(PART_TOPIC_CONFIGS) | PART_BIT(PART_ELIGIBLE),
    .gather = gather,
    .draft = draft,
};

typedef struct Undoing {
    const Intent *intent;
    const Snapshot *snapshot;
    const Run *run;
    Plan *plan;
} Undoing;

static const Run *find_run(const Intent *intent, Error *error)
{
    const Run *found = NULL;
    for (size_t i = 0; intent->history && i < history_count(intent->history); i++) {
        const Run *run = history_at(intent->history, i);
        if (!text_starts_with(run->plan->id, intent->plan_id))
            continue;
        if (found) {
            error_set(error, STATUS_BAD_INPUT, "\"%s\" begins both plan %s and plan %s: give more of the id",
                      intent->plan_id, found->plan->id, run->plan->id);
            return NULL;
        }
        found = run;
    }
    if (!intent->history)
        error_set(error, STATUS_REFUSED, "undo needs the live cluster and its journal, which cannot be read");
    else if (!found)
        error_set(error, STATUS_BAD_INPUT,
                  "no plan \"%s\" was applied to this cluster from this state folder: see `kmedic history`",
                  intent->plan_id);
    return found;
}

static void gather(const Intent *intent, Collector *collector, Snapshot *snapshot)
{
    const Run *run = find_run(intent, NULL);
    if (!run || run->plan->rows.count == 0)
        return;
    Arena scratch = {0};
    PartitionList partitions = {0};
    FOR_EACH (const PlanRow, row, run->plan->rows) {
        const Partition *partition = snapshot_partition(snapshot, row->topic, row->partition);
        if (partition)
            LIST_ADD(&scratch, partitions, partition);
    }
    const char *group = run->plan->group;
    if (group)
        collector_read_groups(collector, snapshot, &partitions, &(StringList){.items = &group, .count = 1});
    else
        reassignment_gather(collector, snapshot, &partitions);
    arena_free(&scratch);
}

/* The partition of a row that the plan may have changed. NULL if it did not, or if that one is gone. */
static const Partition *changed_partition(const Undoing *undoing, size_t index)
{
    if (undoing->run->result.rows.items[index].outcome == OUTCOME_UNCHANGED)
        return NULL;
    const PlanRow *row = &undoing->run->plan->rows.items[index];
    const Partition *partition = snapshot_partition(undoing->snapshot, row->topic, row->partition);
    if (partition && !uuid_conflict(partition_topic(undoing->snapshot, partition)->id, row->topic_id))
        return partition;
    Plan *plan = undoing->plan;
    LIST_ADD(&plan->arena, plan->skipped,
             (PlanSkip){arena_strdup(&plan->arena, row->topic), row->partition,
                        partition ? "its topic was deleted and created again" : "it is no longer in view"});
    return NULL;
}

/* Whether the replicas are the plan's doing. One that was cut short may have left the old with the new. */
static bool is_as_left(Arena *arena, IdList now, const PlanRow *row, Outcome outcome)
{
    if (ids_same_set(now, row->replicas))
        return true;
    return outcome != OUTCOME_DONE && ids_same_set(now, ids_union(arena, row->before, row->replicas));
}

/* A cancelled row's `before` is the list in mid-move, so its reverse is where that move was going. Kafka does
 * not know that of a move of ours, which drops its old replicas only at the end. */
static IdList reverse_of(const Undoing *undoing, const PlanRow *row)
{
    Arena *arena = &undoing->plan->arena;
    const History *history = undoing->intent->history;
    for (size_t i = row->adding.count ? history_count(history) : 0; i-- > 0;) {
        const Run *run = history_at(history, i);
        if (run->plan->action->executor != &reassignment_executor ||
            run->confirmed_at > undoing->run->confirmed_at)
            continue;
        FOR_EACH (const PlanRow, moved, run->plan->rows)
            if (moved->partition == row->partition && text_equal(moved->topic, row->topic) &&
                ids_equal(moved->before, row->replicas) &&
                ids_same_set(ids_minus(arena, moved->replicas, moved->before), row->adding))
                return ids_copy(arena, moved->replicas);
    }
    return ids_minus(arena, row->before, row->removing);
}

static bool undo_moves(const Undoing *undoing, Error *error)
{
    const Snapshot *snapshot = undoing->snapshot;
    Plan *plan = undoing->plan;
    plan->action = &reassign_action;
    if (!targets_need_moves(snapshot, error))
        return false;
    MoveList moves = {0};
    for (size_t i = 0; i < undoing->run->plan->rows.count; i++) {
        const PlanRow *row = &undoing->run->plan->rows.items[i];
        const Partition *partition = changed_partition(undoing, i);
        if (!partition)
            continue;
        IdList now = partition_replicas(partition);
        IdList earlier = reverse_of(undoing, row);
        if (partition_is_reassigning(partition))
            reassignment_skips(plan, snapshot, partition);
        else if (ids_equal(now, earlier))
            continue;
        else if (is_as_left(&plan->arena, now, row, undoing->run->result.rows.items[i].outcome))
            LIST_ADD(&plan->arena, moves, (Move){partition, earlier});
        else
            plan_skip(plan, snapshot, partition, "its replicas have changed since, to %s: see reassign",
                      fmt_ids(now).text);
    }
    return reassignment_draft(plan, snapshot, &moves, undoing->intent->throttle, error);
}

static void undo_commit(const Undoing *undoing, const Group *group, const PlanRow *row,
                        const Partition *partition)
{
    const Snapshot *snapshot = undoing->snapshot;
    Plan *plan = undoing->plan;
    const CommittedOffset *commit = group_offset(group, row->topic, row->partition);
    if (commit && commit->offset == row->committed)
        return;
    if (!commit || commit->offset != row->offset) {
        plan_skip(plan, snapshot, partition, "the group's commit has moved since");
    } else if (commit->log_end == UNKNOWN) {
        plan_skip(plan, snapshot, partition, "the end of its log cannot be read");
    } else if (row->committed > commit->log_end) {
        plan_skip(plan, snapshot, partition,
                  "the earlier commit, %s, is beyond the log's end, %s, so consumers would reset themselves",
                  fmt_count(row->committed).text, fmt_count(commit->log_end).text);
    } else {
        PlanRow *reverse = plan_add_row(plan, snapshot, partition);
        reverse->committed = row->offset;
        reverse->offset = row->committed;
    }
}

static bool undo_commits(const Undoing *undoing, Error *error)
{
    Plan *plan = undoing->plan;
    plan->group = arena_strdup(&plan->arena, undoing->run->plan->group);
    const Group *group = snapshot_group(undoing->snapshot, plan->group);
    if (!group || group->error)
        return FAIL(error, STATUS_REFUSED, "the commits of group %s cannot be read: %s", plan->group,
                    group ? group->error : targets_why_unknown(undoing->snapshot, PART_GROUPS));
    if (group_is_running(group))
        return FAIL(error, STATUS_REFUSED, "group %s is running (%s): stop its consumers first", plan->group,
                    group->state);

    for (size_t i = 0; i < undoing->run->plan->rows.count; i++) {
        const Partition *partition = changed_partition(undoing, i);
        if (partition)
            undo_commit(undoing, group, &undoing->run->plan->rows.items[i], partition);
    }
    int64_t passed = 0;
    FOR_EACH (const PlanRow, row, plan->rows)
        passed += MAX_OF(row->offset - row->committed, 0);
    if (passed > 0)
        plan_warn(plan, "The group will never read the %s between the two commits.",
                  fmt_counted(passed, "offset").text);
    if (!plan_is_empty(plan)) {
        plan->confirm = wording_phrase(plan, passed > 0 ? "skip records on" : "rewind");
        plan->summary = arena_printf(&plan->arena, "put back the commits of group %s on %s", plan->group,
                                     fmt_counted((int64_t)plan->rows.count, "partition").text);
    }
    return true;
}

/* Why a config cannot go back, or NULL. */
static const char *config_obstacle(const Undoing *undoing, const PlanConfig *config, const char **now)
{
    const Topic *topic =
        config->scope == SCOPE_TOPIC ? snapshot_topic(undoing->snapshot, config->name) : NULL;
    *now = NULL;
    if (config->scope == SCOPE_TOPIC && !topic)
        return "the topic is no longer in view";
    if (topic && uuid_conflict(topic->id, config->topic_id))
        return "the topic was deleted and created again";
    if (!config_plan_read(undoing->snapshot, config, now))
        return "it cannot be read now";
    if (text_equal(*now, config->value) || text_equal(*now, config->before))
        return NULL;
    return arena_printf(&undoing->plan->arena, "it has changed since, and is now %s",
                        *now ? *now : "not set");
}

static bool undo_min_isr(const Undoing *undoing, const PlanConfig *config, Error *error)
{
    const char *now, *obstacle = config_obstacle(undoing, config, &now);
    const Topic *topic = snapshot_topic(undoing->snapshot, config->name);
    if (obstacle)
        return FAIL(error, STATUS_REFUSED, "min ISR of %s: %s%s", config->name, obstacle,
                    topic && topic->configs_known ? "; name the value that you want with set-min-isr" : "");
    if (text_equal(now, config->before))
        return true;
    if (!config_plan_draft_min_isr(undoing->snapshot, topic, config->before, undoing->plan, error))
        return false;
    /* To undo a repayment is to owe again. */
    int32_t wanted = min_isr_when_set_to(undoing->snapshot, config->before);
    undoing->plan->configs.items[0].needs_revert |= wanted < topic->min_isr && undoing->run->plan->undoes;
    return true;
}

static bool undo_throttles(const Undoing *undoing, Error *error)
{
    Plan *plan = undoing->plan;
    FOR_EACH (const PlanConfig, config, undoing->run->plan->configs) {
        const char *now, *obstacle = config_obstacle(undoing, config, &now);
        PlanConfig reverse = *config;
        reverse.before = config->value;
        reverse.value = config->before;
        if (obstacle)
            plan_warn(plan, "It leaves out %s of %s %s: %s.", config->key, scope_name(config->scope),
                      config->name, obstacle);
        else if (!text_equal(now, config->before))
            plan_add_config(plan, reverse);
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

static bool check_ended(const Run *run, Error *error)
{
    if (run->state == RUN_RUNNING)
        return FAIL(error, STATUS_REFUSED, "plan %s is still running: let it end%s", run->plan->id,
                    run->plan->action->executor == &reassignment_executor ? ", or see `kmedic control`" : "");
    if (run->state == RUN_INTERRUPTED)
        return FAIL(error, STATUS_REFUSED,
                    "plan %s is unfinished, so what it did is not settled: run `kmedic resume` first",
                    run->plan->id);
    return true;
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    const Run *run = find_run(intent, error);
    if (!run)
        return false;
    const Executor *executor = run->plan->action->executor;
    if (executor == &unclean_election_executor)
        return FAIL(
            error, STATUS_REFUSED,
            "an unclean election has no reverse: the other replicas cut their logs to match the new "
            "leader, and new records reuse the offsets. `kmedic report --all` says what to reconcile");
    if (executor == &preferred_election_executor)
        return FAIL(error, STATUS_REFUSED,
                    "a preferred election has no reverse: Kafka only elects the first replica. To have "
                    "another lead, put it first with reassign, then run elect-preferred");
    if (!check_ended(run, error))
        return false;

    plan->undoes = arena_strdup(&plan->arena, run->plan->id);
    plan->action = run->plan->action;
    if (run->result.outcome == OUTCOME_UNCHANGED || plan_is_empty(run->plan)) {
        plan_warn(plan, "Plan %s changed nothing.", run->plan->id);
        return true;
    }
    Undoing undoing = {intent, snapshot, run, plan};
    if (executor == &config_executor)
        return undo_min_isr(&undoing, &run->plan->configs.items[0], error);
    if (executor == &throttle_executor)
        return undo_throttles(&undoing, error);
    return executor == &offset_commit_executor ? undo_commits(&undoing, error) : undo_moves(&undoing, error);
}
