/* The offsets of the snapshot's groups: in batches, from all coordinators at once. */
#include "sources/cluster/groups.h"

#include "base/clock.h"

enum {
    GROUPS_PER_FETCH = 200,
    /* Kafka answers for every partition that is named, and most groups read few. Past this many, it is
     * cheaper to ask for all that a group has committed, and to sift that. */
    MOST_NAMED = 100,
};

#define LEFT_OUT "the reply left it out"

typedef struct Inquiry Inquiry;

/* One coordinator's share groups, or its other groups. */
typedef struct Queue {
    Inquiry *inquiry;
    Address address;
    bool of_shares;
    StringList groups;
    size_t first, count; /* the batch that has been asked about */
} Queue;

struct Inquiry {
    const bool *wanted; /* by the partition's place in the snapshot; NULL for all */
    LIST(PartitionName) names;
    LIST(Queue) coordinators;
    Trouble trouble;
    int64_t patience; /* the deadline stays this far ahead of the latest answer */
    size_t done;
};

static bool next_batch(Queue *queue)
{
    queue->first += queue->count;
    queue->count = MIN_OF(queue->groups.count - queue->first, GROUPS_PER_FETCH);
    return queue->count > 0;
}

static void set_error(Scan *scan, const char *id, const char *why)
{
    Group *group = (Group *)snapshot_group(scan->snapshot, id);
    if (group)
        group->error = why;
}

static const char *code_in_words(Scan *scan, int code)
{
    return code == KAFKA_OK ? NULL : arena_strdup(&scan->snapshot->arena, kafka_code_text(code).text);
}

static void give_up(Scan *scan, const Queue *queue, const char *why)
{
    why = arena_strdup(&scan->snapshot->arena, why);
    for (size_t i = queue->first; i < queue->groups.count; i++)
        set_error(scan, queue->groups.items[i], why);
}

static void note_answer(Scan *scan, const Inquiry *inquiry)
{
    scan->deadline = MAX_OF(scan->deadline, clock_monotonic() + inquiry->patience);
}

static bool is_wanted(const Snapshot *snapshot, const Inquiry *inquiry, const FetchedOffset *commit)
{
    if (!inquiry->wanted)
        return true;
    const Partition *partition = snapshot_partition(snapshot, commit->topic, commit->partition);
    return partition && inquiry->wanted[partition - snapshot->partitions.items];
}

static void take_offsets(Scan *scan, Inquiry *inquiry, const FetchedGroup *fetched)
{
    Snapshot *snapshot = scan->snapshot;
    Group *group = (Group *)snapshot_group(snapshot, fetched->group);
    if (!group || group->commits.count)
        return;
    group->error = code_in_words(scan, fetched->code);
    trouble_add(&inquiry->trouble, fetched->code, NULL);
    FOR_EACH (const FetchedOffset, commit, fetched->commits) {
        if (!is_wanted(snapshot, inquiry, commit))
            continue;
        if (!group->error)
            group->error = code_in_words(scan, commit->code);
        if (commit->code != KAFKA_OK || commit->offset == UNKNOWN)
            continue;
        const Topic *topic = snapshot_topic(snapshot, commit->topic);
        CommittedOffset taken =
            committed_offset_new(topic ? topic->name : arena_strdup(&snapshot->arena, commit->topic),
                                 commit->partition, commit->offset);
        taken.epoch = commit->epoch;
        LIST_ADD(&snapshot->arena, group->commits, taken);
    }
}

static void ask_offsets(Scan *scan, Queue *queue);

static void on_offsets(Scan *scan, PendingCall *pending)
{
    Queue *queue = pending->context;
    Inquiry *inquiry = queue->inquiry;
    Arena scratch = {0};
    OffsetFetchReply reply;
    Fault fault;
    if ((queue->of_shares ? share_offsets_finish : offset_fetch_finish)(pending->call, &scratch, &reply,
                                                                        &fault)) {
        FOR_EACH (const FetchedGroup, group, reply)
            take_offsets(scan, inquiry, group);
        inquiry->done = MIN_OF(inquiry->done + queue->count, scan->snapshot->groups.count);
        scan_report(scan, "reading the consumer groups", inquiry->done, scan->snapshot->groups.count);
        note_answer(scan, inquiry);
        ask_offsets(scan, queue);
    } else {
        give_up(scan, queue, scan_why(scan, pending->address, &fault));
    }
    arena_free(&scratch);
}

static void ask_offsets(Scan *scan, Queue *queue)
{
    if (!next_batch(queue))
        return;
    const Inquiry *inquiry = queue->inquiry;
    OffsetFetchAsk ask = {queue->groups.items + queue->first, queue->count, inquiry->names.items,
                          inquiry->names.count <= MOST_NAMED ? inquiry->names.count : 0};
    /* For a share group the coordinator asks other brokers, so the rest must not wait in line behind it. */
    Route route = scan_route(scan, queue->address, queue->of_shares ? LANE_BULK : LANE_PROBES);
    Call *call = queue->of_shares ? share_offsets_start(scan->client, route, ask.groups, ask.group_count)
                                  : offset_fetch_start(scan->client, route, ask);
    scan_await(scan, (PendingCall){NO_PART, on_offsets, queue, queue->address, .call = call});
}

static Queue *queue_of(Scan *scan, Inquiry *inquiry, const PlacedGroup *group)
{
    FOR_EACH (Queue, queue, inquiry->coordinators)
        if (address_same(queue->address, group->coordinator) && queue->of_shares == group->listed.is_share)
            return queue;
    return LIST_ADD(
        &scan->arena, inquiry->coordinators,
        (Queue){.inquiry = inquiry, .address = group->coordinator, .of_shares = group->listed.is_share});
}

static void want(Scan *scan, Inquiry *inquiry, const PartitionList *partitions)
{
    const Snapshot *snapshot = scan->snapshot;
    bool *wanted = ARENA_ARRAY(&scan->arena, bool, snapshot->partitions.count);
    FOR_EACH (const Partition *const, partition, *partitions) {
        if (!wanted[*partition - snapshot->partitions.items])
            LIST_ADD(&scan->arena, inquiry->names, partition_wire_name(snapshot, *partition));
        wanted[*partition - snapshot->partitions.items] = true;
    }
    inquiry->wanted = wanted;
}

Trouble group_offsets_read(Scan *scan, const Listing *listing, const PartitionList *partitions, Haste haste)
{
    if (partitions && !partitions->count)
        return (Trouble){0};
    Inquiry inquiry = {.patience = haste == WHILE_ANSWERS_COME ? scan->collector->settings->timeout : 0};
    if (partitions)
        want(scan, &inquiry, partitions);
    FOR_EACH (const PlacedGroup, placed, listing->groups) {
        Group *group = (Group *)snapshot_group(scan->snapshot, placed->listed.name);
        if (!group)
            continue;
        group->error = LEFT_OUT;
        Queue *queue = queue_of(scan, &inquiry, placed);
        LIST_ADD(&scan->arena, queue->groups, group->id);
    }
    FOR_EACH (Queue, queue, inquiry.coordinators)
        ask_offsets(scan, queue);
    scan_run(scan);

    FOR_EACH (const Group, group, scan->snapshot->groups)
        if (group->error && !inquiry.trouble.why)
            inquiry.trouble.why = arena_printf(&scan->arena, "group %s: %s", group->id, group->error);
    return inquiry.trouble;
}
