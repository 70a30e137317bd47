/* Consumer groups: who they are, their commits, and the ends of the logs that they read. */
#include "observe/parts.h"

#include "base/clock.h"
#include "kafka/apps.h"

#include <string.h>

enum {
    ENDS_PATIENCE = 500, /* milliseconds that the log ends get, even if the commits took all the time */
};

static const char *offline_coordinators(Arena *arena, const Snapshot *snapshot)
{
    const Topic *topic = snapshot_topic(snapshot, OFFSETS_TOPIC);
    int64_t offline = 0;
    for (size_t i = 0; topic && i < topic->count; i++)
        offline += snapshot->partitions.items[topic->first + i].leader == NO_NODE;
    if (!offline)
        return NULL;
    return arena_printf(arena, "%s of " OFFSETS_TOPIC " %s offline, and Kafka hides the groups kept there",
                        fmt_counted(offline, "partition").text, offline == 1 ? "is" : "are");
}

/* Kafka leaves those groups out with no sign, and a look at a few topics would not show why. */
static void check_coordinators(Look *look, bool of_all_groups)
{
    const Snapshot *view = look->snapshot;
    Look side;
    look_begin(&side, look->observer, NULL);
    side.deadline = look->deadline;
    if (!snapshot_topic(view, OFFSETS_TOPIC)) {
        const char *name = OFFSETS_TOPIC;
        NodeAddressList brokers;
        Error error;
        if (source_find(&side, &brokers, &error) &&
            partitions_read(&side, &(StringList){&name, 1, 1}, &brokers, &error))
            view = side.snapshot;
        else
            look_failed(look, PART_GROUPS, "%s", error.message);
    }
    const char *why = offline_coordinators(&look->arena, view);
    if (why)
        look_failed(look, PART_GROUPS, "%s", why);
    else if (of_all_groups && view == side.snapshot && view->gaps.count)
        look_failed(look, PART_GROUPS, "an offline coordinator would hide groups, and %s",
                    view->gaps.items[0]);
    look_end(&side);
    snapshot_release(side.snapshot);
}

static void check_rights(Look *look, const StringList *wanted)
{
    if (wanted && look->snapshot->groups.count == wanted->count)
        return;
    const char *hidden = hidden_groups(look);
    if (hidden)
        look_failed(look, PART_GROUPS, "%s", hidden);
}

/* The ends of the partitions that have commits, by their place in the snapshot. */
static void on_ends(Look *look, Task *task)
{
    int64_t *ends = task->context;
    ListOffsetsReply reply;
    Fault fault;
    list_offsets_finish(task->call, &look->arena, &reply, &fault);
    FOR_EACH (const ListedOffset, row, reply) {
        const Partition *partition = snapshot_partition(look->snapshot, row->topic, row->partition);
        if (partition && row->code == KAFKA_OK)
            ends[partition - look->snapshot->partitions.items] = row->offset;
    }
}

/* The leader's own end, as its high watermark can trail a commit that is sound. */
static void ask_ends(Look *look, int64_t *ends)
{
    const Snapshot *snapshot = look->snapshot;
    typedef LIST(PartitionName) Names;
    Names *names = ARENA_ARRAY(&look->arena, Names, snapshot->brokers.count);
    FOR_EACH (const Group, group, snapshot->groups) {
        FOR_EACH (const Commit, commit, group->commits) {
            const Partition *partition = snapshot_partition(snapshot, commit->topic, commit->partition);
            if (!partition || ends[partition - snapshot->partitions.items] == UNKNOWN)
                continue;
            ends[partition - snapshot->partitions.items] = UNKNOWN;
            const Broker *leader = snapshot_broker(snapshot, partition->leader);
            if (leader && leader->state == BROKER_UP)
                LIST_ADD(&look->arena, names[leader - snapshot->brokers.items],
                         partition_wire_name(snapshot, partition));
        }
    }
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        if (!names[i].count)
            continue;
        Address address = broker_address(&snapshot->brokers.items[i]);
        ListOffsetsAsk ask = {OFFSETS_OF_REPLICA, OFFSET_LATEST, names[i].items, names[i].count};
        Call *call = list_offsets_start(look->client, look_route(look, address, LANE_PROBES), ask);
        look_await(look, (Task){PART_GROUPS, on_ends, ends, address, .call = call});
    }
}

static void read_ends(Look *look)
{
    Snapshot *snapshot = look->snapshot;
    int64_t *ends = ARENA_ARRAY(&look->arena, int64_t, snapshot->partitions.count);
    look->deadline = MAX_OF(look->deadline, clock_monotonic() + ENDS_PATIENCE);
    ask_ends(look, ends);
    look_run(look);
    FOR_EACH (Group, group, snapshot->groups) {
        FOR_EACH (Commit, commit, group->commits) {
            const Partition *partition = snapshot_partition(snapshot, commit->topic, commit->partition);
            if (partition)
                commit->log_end = ends[partition - snapshot->partitions.items];
        }
    }
}

/* Only listed groups are asked about: asking about any other can create the offsets topic. */
static bool list_groups(Look *look, const StringList *wanted)
{
    Snapshot *snapshot = look->snapshot;
    GroupListing listing;
    Fault fault;
    if (!apps_list_groups(look->observer->apps, look->deadline, &look->arena, &listing, &fault)) {
        look_failed(look, PART_GROUPS, "%s", fault.message);
        return false;
    }
    if (listing.incomplete)
        look_failed(look, PART_GROUPS, "%s", listing.incomplete);
    FOR_EACH (const ListedGroup, listed, listing.groups)
        if (!wanted || strings_contain(wanted, listed->name))
            LIST_ADD(&snapshot->arena, snapshot->groups,
                     (Group){.id = arena_strdup(&snapshot->arena, listed->name),
                             .state = arena_strdup(&snapshot->arena, listed->state)});
    return true;
}

void groups_read(Observer *observer, Snapshot *snapshot, const PartitionList *partitions,
                 const StringList *groups, int64_t deadline, Haste haste)
{
    Look look;
    bool current = apps_keep_up(observer, snapshot);
    look_begin(&look, observer, snapshot);
    look_open(&look, PART_GROUPS, (Closing){0});
    memset(&snapshot->groups, 0, sizeof snapshot->groups);
    look.deadline = deadline;
    check_coordinators(&look, !groups);
    if (!current)
        look_failed(&look, PART_GROUPS,
                    "the brokers have changed, and librdkafka cannot be started afresh; restart kmedic");

    /* A frozen broker holds the listing up for as long as it may, and the commits need time too. */
    look.deadline -= (deadline - clock_monotonic()) / 3;
    if (list_groups(&look, groups)) {
        look.deadline = deadline;
        look_learned(&look, PART_GROUPS);
        snapshot_index_groups(snapshot);
        commits_read(&look, partitions, haste);
        snapshot_index_groups(snapshot);
        read_ends(&look);
        check_rights(&look, groups);
    }
    look_end(&look);
}
