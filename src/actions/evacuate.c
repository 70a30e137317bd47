/* evacuate: replaces the replicas on some brokers, dead or alive, and touches no other. */
#include "actions/move_planner.h"
#include "actions/moves.h"
#include "actions/placement.h"
#include "actions/run/steps.h"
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
    .parts = MOVE_PARTS,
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
    IdList replicas; /* empty until placed */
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
    move_planner_gather(observer, snapshot, &targets);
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
    if (move_planner_skips(run->plan, snapshot, partition))
        return true;
    IdList down = kept_replicas(run, partition, REPLICA_DOWN);
    IdList failed = kept_replicas(run, partition, REPLICA_FAILED_DIR);
    if (down.count > 0)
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
    int32_t *after = arena_copy(&run->scratch, before.ids, before.count, sizeof *after);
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

static int by_position(const void *a, const void *b)
{
    const Job *first = a, *second = b;
    return COMPARE(first->position, second->position);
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

static MoveList choose_moves(Evacuation *run, const PartitionList *targets)
{
    FOR_EACH (const Partition *const, target, *targets)
        if (!skips(run, *target))
            LIST_ADD(&run->scratch, run->jobs,
                     (Job){.partition = *target, .position = run->jobs.count, .bytes = moves_size(*target)});

    run->placement =
        placement_new(&run->scratch, run->snapshot, run->intent->to, run->intent->brokers, typical_size(run));
    LIST_SORT(run->jobs, largest_first);
    FOR_EACH (Job, job, run->jobs)
        place(run, job);
    LIST_SORT(run->jobs, by_position);

    MoveList moves = {0};
    FOR_EACH (const Job, job, run->jobs)
        if (job->replicas.count > 0)
            LIST_ADD(&run->scratch, moves, (Move){job->partition, job->replicas});
    return moves;
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    if (!check_receivers(intent, snapshot, error))
        return false;
    Evacuation run = {.intent = intent, .snapshot = snapshot, .plan = plan};
    PartitionList targets = partitions_on(&run.scratch, snapshot, intent->brokers);
    MoveList moves = choose_moves(&run, &targets);
    bool drafted = move_planner_draft(plan, snapshot, &moves, intent->throttle, error);
    arena_free(&run.scratch);
    if (!plan_is_empty(plan))
        plan->summary = plan->confirm = phrase(plan, intent->brokers);
    return drafted;
}
