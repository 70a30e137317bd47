/* evacuate: replaces the replicas on some brokers, dead or alive, and touches no other. */
#include "actions/moves.h"
#include "actions/placement.h"
#include "actions/run/steps.h"
#include "actions/targets.h"
#include "actions/wording.h"
#include "model/health.h"

#include <string.h>

static bool check(const Intent *intent, Error *error);
static void gather(const Intent *intent, Observer *observer, Snapshot *snapshot);
static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);

const Action evacuate_action = {
    .name = "evacuate",
    .usage = "--broker IDS [--to IDS] [--throttle RATE]",
    .summary = "move every replica off a broker, dead or alive",
    .takes = ARG_BIT(ARG_BROKER) | ARG_BIT(ARG_TO) | ARG_BIT(ARG_THROTTLE),
    .requires = ARG_BIT(ARG_BROKER),
    .parts = PART_BIT(PART_MIN_ISR) | PART_BIT(PART_MOVES) | PART_BIT(PART_LOG_DIRS),
    .weighs_load = true,
    .check = check,
    .gather = gather,
    .draft = draft,
    .admits = moves_admit,
    .explain = moves_explain,
    .explain_command = moves_explain_command,
    .steps = &move_steps,
};

typedef struct Job {
    const Partition *partition;
    size_t position; /* by topic and index */
    int64_t bytes;
    size_t in_sync;
    int32_t min_isr;
    IdList replicas; /* empty until placed */
    bool shares_rack;
} Job;

typedef struct Evacuation {
    const Intent *intent;
    const Snapshot *snapshot;
    Plan *plan;
    Arena scratch;
    Placement *placement;
    LIST(Job) jobs;
} Evacuation;

static bool check(const Intent *intent, Error *error)
{
    FOR_EACH_ID (broker, intent->to)
        if (ids_contain(intent->brokers, broker))
            return FAIL(error, STATUS_BAD_INPUT, "broker %d is in both --broker and --to", broker);
    return true;
}

static bool is_on(const Partition *partition, IdList brokers)
{
    FOR_EACH_ID (broker, partition_replicas(partition))
        if (ids_contain(brokers, broker))
            return true;
    return false;
}

static PartitionList partitions_on(Arena *arena, const Snapshot *snapshot, IdList brokers)
{
    PartitionList found = {0};
    FOR_EACH (const Topic, topic, snapshot->topics)
        for (size_t i = topic->first; i < topic->first + topic->count; i++)
            if (is_on(&snapshot->partitions.items[i], brokers))
                LIST_ADD(arena, found, &snapshot->partitions.items[i]);
    return found;
}

static void gather(const Intent *intent, Observer *observer, Snapshot *snapshot)
{
    PartitionList targets = partitions_on(&snapshot->arena, snapshot, intent->brokers);
    if (targets.count > 0)
        observer_read_copies(observer, snapshot, &targets, COPY_SIZES);
}

static bool check_receivers(const Intent *intent, const Snapshot *snapshot, Error *error)
{
    FOR_EACH_ID (broker, intent->to) {
        const char *obstacle = placement_obstacle(snapshot_broker(snapshot, broker));
        if (obstacle)
            return FAIL(error, STATUS_REFUSED,
                        "broker %d %s, so it cannot take replicas: leave it out of --to", broker, obstacle);
    }
    return true;
}

/* The replicas in this state that the evacuation leaves where they are. */
static IdList kept_replicas(Evacuation *run, const Partition *partition, ReplicaState state)
{
    IdList kept = {0};
    FOR_EACH_ID (broker, partition_replicas(partition))
        if (!ids_contain(run->intent->brokers, broker) &&
            replica_state(run->snapshot, partition, broker) == state)
            kept = ids_with(&run->scratch, kept, broker);
    return kept;
}

/* Some versions of Kafka end a move only when every replica in its target is in sync. */
static bool skips(Evacuation *run, const Partition *partition)
{
    const Snapshot *snapshot = run->snapshot;
    IdList down = kept_replicas(run, partition, REPLICA_DOWN);
    IdList failed = kept_replicas(run, partition, REPLICA_FAILED_DIR);
    if (partition_is_offline(snapshot, partition))
        plan_skip(
            run->plan, snapshot, partition,
            "it is offline: there is no leader to copy from, and a new, empty replica could win the next "
            "election; bring its brokers back or use elect-unclean first");
    else if (partition_is_moving(partition))
        plan_skip(run->plan, snapshot, partition, "it is already moving: try again once that move has ended");
    else if (down.count > 0)
        plan_skip(
            run->plan, snapshot, partition,
            "it also has a replica on dead %s, and a move that keeps one can hang: use --broker %s",
            fmt_nodes("broker", down).text,
            fmt_ids(ids_sorted(&run->scratch, ids_union(&run->scratch, run->intent->brokers, down))).text);
    else if (failed.count > 0)
        plan_skip(
            run->plan, snapshot, partition,
            "it also has a replica in a failed log directory on %s, and a move that keeps one can hang: "
            "repair the disk, or add that broker to --broker",
            fmt_nodes("broker", failed).text);
    else
        return false;
    return true;
}

static int64_t typical_size(const Evacuation *run)
{
    int64_t bytes = 0, count = 0;
    FOR_EACH (const Job, job, run->jobs) {
        bytes += MAX_OF(job->bytes, 0);
        count += job->bytes != UNKNOWN;
    }
    return count > 0 ? bytes / count : UNKNOWN;
}

static void skip_unplaced(Evacuation *run, const Job *job, Choice choice)
{
    const char *scope = run->intent->to.count > 0 ? "in --to" : "that is up";
    if (choice.no_room)
        plan_skip(run->plan, run->snapshot, job->partition,
                  "no broker that could take it has the disk space: free some, or add a broker");
    else
        plan_skip(run->plan, run->snapshot, job->partition, "every broker %s already has a replica of it: %s",
                  scope,
                  run->intent->to.count > 0 ? "name another" : "add a broker, or bring the lost one back");
}

/* Each new replica takes the place in the list of the one that it replaces. */
static void place(Evacuation *run, Job *job)
{
    IdList before = partition_replicas(job->partition), leaving = run->intent->brokers;
    int32_t *after = arena_copy(&run->plan->arena, before.ids, before.count, sizeof *after);
    IdList staying = ids_minus(&run->scratch, before, leaving);
    for (size_t i = 0; i < before.count; i++) {
        if (!ids_contain(leaving, before.ids[i]))
            continue;
        Choice choice = placement_choose(run->placement, (Vacancy){staying, job->bytes, i == 0});
        if (choice.broker == NO_NODE) {
            skip_unplaced(run, job, choice);
            return;
        }
        after[i] = choice.broker;
        staying = ids_with(&run->scratch, staying, choice.broker);
        job->shares_rack |= choice.shares_rack;
    }
    for (size_t i = 0; i < before.count; i++)
        if (after[i] != before.ids[i])
            placement_assign(run->placement, after[i], job->bytes, i == 0);
    job->replicas = (IdList){after, before.count};
}

/* The small ones, placed last, fill the gaps that the large ones leave. */
static int largest_first(const void *a, const void *b)
{
    const Job *first = a, *second = b;
    return first->bytes != second->bytes ? COMPARE(second->bytes, first->bytes)
                                         : COMPARE(first->position, second->position);
}

/* Among equals the small ones lead, which makes the most partitions safe soonest. */
static int most_at_risk_first(const void *a, const void *b)
{
    const Job *first = a, *second = b;
    if (first->in_sync != second->in_sync)
        return COMPARE(first->in_sync, second->in_sync);
    if (first->min_isr != second->min_isr)
        return COMPARE(second->min_isr, first->min_isr);
    return first->bytes != second->bytes ? COMPARE(first->bytes, second->bytes)
                                         : COMPARE(first->position, second->position);
}

static void add_rows(Evacuation *run)
{
    Plan *plan = run->plan;
    Tally sharing = {0}, behind = {0};
    FOR_EACH (const Job, job, run->jobs) {
        if (job->replicas.count == 0)
            continue;
        PlanRow *row = plan_add_row(plan, run->snapshot, job->partition);
        row->replicas = job->replicas;
        row->bytes = job->bytes;
        if (job->shares_rack)
            tally_add(&sharing, row->topic, row->partition);
        if (kept_replicas(run, job->partition, REPLICA_BEHIND).count > 0)
            tally_add(&behind, row->topic, row->partition);
    }
    if (sharing.count > 0)
        plan_warn(plan, "Replicas of %s will share a rack: no broker in another rack can take them.",
                  tally_text(&run->scratch, sharing));
    if (behind.count > 0)
        plan_warn(plan,
                  "A replica that stays in %s is out of sync. The move may not end until it has caught up.",
                  tally_text(&run->scratch, behind));
}

static void warn_of_disks(Evacuation *run)
{
    IdList crowded = placement_crowded(run->placement, &run->scratch);
    if (crowded.count > 0)
        plan_warn(run->plan, "The disks of %s will be over %d%% full.", fmt_nodes("broker", crowded).text,
                  NEARLY_FULL_PERCENT);
    if (!snapshot_knows(run->snapshot, PART_LOG_DIRS))
        plan_warn(run->plan, "Not every broker's disks could be checked for room (%s).",
                  targets_why_unknown(run->snapshot, PART_LOG_DIRS));
}

static const char *phrase(Plan *plan, IdList brokers)
{
    size_t copies = 0;
    FOR_EACH (const PlanRow, row, plan->rows)
        copies += moves_copies(row);
    const char *effect = arena_printf(&plan->arena, "move %zu replica%s off", copies, copies == 1 ? "" : "s");
    const char *named = arena_printf(&plan->arena, "%s %s", effect,
                                     fmt_nodes("broker", ids_sorted(&plan->arena, brokers)).text);
    return strlen(named) < CONFIRM_LIMIT
               ? named
               : arena_printf(&plan->arena, "%s %zu brokers", effect, brokers.count);
}

static void evacuate(Evacuation *run, const PartitionList *targets)
{
    const Snapshot *snapshot = run->snapshot;
    FOR_EACH (const Partition *const, target, *targets)
        if (!skips(run, *target))
            LIST_ADD(&run->scratch, run->jobs,
                     (Job){.partition = *target,
                           .position = run->jobs.count,
                           .bytes = moves_size(*target),
                           .in_sync = partition_in_sync(snapshot, *target),
                           .min_isr = partition_topic(snapshot, *target)->min_isr});

    run->placement =
        placement_new(&run->scratch, snapshot, run->intent->to, run->intent->brokers, typical_size(run));
    LIST_SORT(run->jobs, largest_first);
    FOR_EACH (Job, job, run->jobs)
        place(run, job);
    LIST_SORT(run->jobs, most_at_risk_first);
    add_rows(run);
    if (plan_is_empty(run->plan))
        return;

    warn_of_disks(run);
    run->plan->throttle = run->intent->throttle;
    run->plan->summary = run->plan->confirm = phrase(run->plan, run->intent->brokers);
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    if (!check_receivers(intent, snapshot, error) || !targets_need_moves(snapshot, error))
        return false;
    Evacuation run = {.intent = intent, .snapshot = snapshot, .plan = plan};
    PartitionList targets = partitions_on(&run.scratch, snapshot, intent->brokers);
    evacuate(&run, &targets);
    arena_free(&run.scratch);
    return true;
}
