/* The commits of the snapshot's groups: in batches, from all coordinators at once. */
#include "observe/parts.h"

#include "base/clock.h"

enum {
    GROUPS_PER_FETCH = 200,
    GROUPS_PER_SEARCH = 2500, /* for their coordinators, which a broker works out at no cost */
    MOST_ROUNDS = 3,
    ROUND_GAP = 250, /* milliseconds, for a coordinator to finish moving */
    /* Kafka answers for every partition that is named, and most groups read few. Past this many, it is
     * cheaper to ask for all that a group has committed, and to sift that. */
    MOST_NAMED = 100,
};

#define LEFT_OUT "the reply left it out"

typedef struct Inquiry Inquiry;

/* One coordinator's groups, or those whose coordinators are to be found. */
typedef struct Queue {
    Inquiry *inquiry;
    Address address;
    StringList groups;
    size_t first, count; /* the batch that has been asked about */
} Queue;

struct Inquiry {
    const bool *wanted; /* by the partition's place in the snapshot; NULL for all */
    LIST(PartitionName) names;
    LIST(Queue) coordinators;
    StringList unsettled; /* groups whose coordinator was moving or loading */
    int64_t patience;     /* the deadline stays this far ahead of the latest answer */
    size_t done;
};

static bool next_batch(Queue *queue, size_t most)
{
    queue->first += queue->count;
    queue->count = MIN_OF(queue->groups.count - queue->first, most);
    return queue->count > 0;
}

static void set_error(Look *look, const char *id, const char *why)
{
    Group *group = (Group *)snapshot_group(look->snapshot, id);
    if (group)
        group->error = why;
}

static const char *code_in_words(Look *look, int code)
{
    return code == KAFKA_OK ? NULL : arena_strdup(&look->snapshot->arena, kafka_code_text(code).text);
}

/* Notes Kafka's answer for a whole group. */
static void take_code(Look *look, Inquiry *inquiry, const char *id, int code)
{
    const Group *group = snapshot_group(look->snapshot, id);
    set_error(look, id, code_in_words(look, code));
    if (group && (code == KAFKA_COORDINATOR_LOAD_IN_PROGRESS || code == KAFKA_COORDINATOR_NOT_AVAILABLE ||
                  code == KAFKA_NOT_COORDINATOR))
        LIST_ADD(&look->arena, inquiry->unsettled, group->id);
}

static void give_up(Look *look, void *context, const Fault *fault, const char *why)
{
    (void)fault;
    const Queue *queue = context;
    why = arena_strdup(&look->snapshot->arena, why);
    for (size_t i = queue->first; i < queue->groups.count; i++)
        set_error(look, queue->groups.items[i], why);
}

static void note_answer(Look *look, const Inquiry *inquiry)
{
    look->deadline = MAX_OF(look->deadline, clock_monotonic() + inquiry->patience);
}

static bool is_wanted(const Snapshot *snapshot, const Inquiry *inquiry, const FetchedCommit *commit)
{
    if (!inquiry->wanted)
        return true;
    const Partition *partition = snapshot_partition(snapshot, commit->topic, commit->partition);
    return partition && inquiry->wanted[partition - snapshot->partitions.items];
}

static void take_commits(Look *look, Inquiry *inquiry, const FetchedGroup *fetched)
{
    Snapshot *snapshot = look->snapshot;
    Group *group = (Group *)snapshot_group(snapshot, fetched->group);
    if (!group || group->commits.count)
        return;
    take_code(look, inquiry, group->id, fetched->code);
    FOR_EACH (const FetchedCommit, commit, fetched->commits) {
        if (!is_wanted(snapshot, inquiry, commit))
            continue;
        if (!group->error)
            group->error = code_in_words(look, commit->code);
        if (commit->code != KAFKA_OK || commit->offset == UNKNOWN)
            continue;
        const Topic *topic = snapshot_topic(snapshot, commit->topic);
        LIST_ADD(&snapshot->arena, group->commits,
                 commit_new(topic ? topic->name : arena_strdup(&snapshot->arena, commit->topic),
                            commit->partition, commit->offset));
    }
}

static void ask_commits(Look *look, Queue *queue);

static void on_commits(Look *look, Task *task)
{
    Queue *queue = task->context;
    Inquiry *inquiry = queue->inquiry;
    Arena scratch = {0};
    FetchCommitsReply reply;
    Fault fault;
    if (fetch_commits_finish(task->call, &scratch, &reply, &fault)) {
        FOR_EACH (const FetchedGroup, group, reply)
            take_commits(look, inquiry, group);
        inquiry->done = MIN_OF(inquiry->done + queue->count, look->snapshot->groups.count);
        look_report(look, "reading the consumer groups", inquiry->done, look->snapshot->groups.count);
        note_answer(look, inquiry);
        ask_commits(look, queue);
    } else {
        give_up(look, queue, &fault, look_why(look, task->address, &fault));
    }
    arena_free(&scratch);
}

static void ask_commits(Look *look, Queue *queue)
{
    if (!next_batch(queue, GROUPS_PER_FETCH))
        return;
    const Inquiry *inquiry = queue->inquiry;
    FetchCommitsAsk ask = {queue->groups.items + queue->first, queue->count, inquiry->names.items,
                           inquiry->names.count <= MOST_NAMED ? inquiry->names.count : 0};
    Call *call = fetch_commits_start(look->client, look_route(look, queue->address, LANE_PROBES), ask);
    look_await(look, (Task){NO_PART, on_commits, queue, queue->address, .call = call});
}

static Queue *queue_at(Look *look, Inquiry *inquiry, Address address)
{
    FOR_EACH (Queue, queue, inquiry->coordinators)
        if (address_same(queue->address, address))
            return queue;
    return LIST_ADD(&look->arena, inquiry->coordinators, (Queue){.inquiry = inquiry, .address = address});
}

static void find_coordinators(Look *look, Queue *queue);

static Call *start_finding(Look *look, Route route, void *context)
{
    const Queue *queue = context;
    return find_coordinators_start(look->client, route, queue->groups.items + queue->first, queue->count);
}

static bool finish_finding(Look *look, const Task *task, void *context, Fault *fault)
{
    Queue *queue = context;
    FindCoordinatorsReply reply;
    if (!find_coordinators_finish(task->call, &look->arena, &reply, fault))
        return false;
    FOR_EACH (const Coordinator, found, reply) {
        if (found->code != KAFKA_OK) {
            take_code(look, queue->inquiry, found->group, found->code);
        } else if (snapshot_group(look->snapshot, found->group)) {
            Queue *its = queue_at(look, queue->inquiry, found->node.address);
            LIST_ADD(&look->arena, its->groups, found->group);
        }
    }
    note_answer(look, queue->inquiry);
    find_coordinators(look, queue);
    return true;
}

static void find_coordinators(Look *look, Queue *queue)
{
    if (next_batch(queue, GROUPS_PER_SEARCH))
        errand_run(look, (Errand){NO_PART, LANE_PROBES, (look->deadline - clock_monotonic()) / 3,
                                  .start = start_finding, .finish = finish_finding, .give_up = give_up,
                                  .context = queue});
}

static void want(Look *look, Inquiry *inquiry, const PartitionList *partitions)
{
    const Snapshot *snapshot = look->snapshot;
    bool *wanted = ARENA_ARRAY(&look->arena, bool, snapshot->partitions.count);
    FOR_EACH (const Partition *const, partition, *partitions) {
        if (!wanted[*partition - snapshot->partitions.items])
            LIST_ADD(&look->arena, inquiry->names, partition_wire_name(snapshot, *partition));
        wanted[*partition - snapshot->partitions.items] = true;
    }
    inquiry->wanted = wanted;
}

static void read_round(Look *look, Inquiry *inquiry, StringList groups)
{
    inquiry->coordinators.count = 0;
    inquiry->unsettled = (StringList){0};
    Queue everyone = {.inquiry = inquiry, .groups = groups};
    find_coordinators(look, &everyone);
    look_run(look);
    FOR_EACH (Queue, queue, inquiry->coordinators)
        ask_commits(look, queue);
    look_run(look);
}

void commits_read(Look *look, const PartitionList *partitions, Haste haste)
{
    if (partitions && !partitions->count)
        return;
    Inquiry inquiry = {.patience = haste == WHILE_ANSWERS_COME ? look->deadline - clock_monotonic() : 0};
    if (partitions)
        want(look, &inquiry, partitions);
    StringList groups = {0};
    FOR_EACH (Group, group, look->snapshot->groups) {
        group->error = LEFT_OUT;
        LIST_ADD(&look->arena, groups, group->id);
    }

    read_round(look, &inquiry, groups);
    for (int round = 1; round < MOST_ROUNDS && inquiry.unsettled.count; round++) {
        int64_t due = clock_monotonic() + ROUND_GAP;
        if (due + ROUND_GAP > look->deadline)
            break;
        client_wait_any(look->client, NULL, 0, due);
        read_round(look, &inquiry, inquiry.unsettled);
    }

    FOR_EACH (const Group, group, look->snapshot->groups)
        if (group->error)
            look_failed(look, PART_GROUPS, "group %s: %s", group->id, group->error);
}
