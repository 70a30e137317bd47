/* The logs under the groups' commits: where each starts and ends, and where a commit's epoch ends in it. */
#include "sources/cluster/groups.h"

#include "base/clock.h"
#include "model/commit_epoch.h"

enum {
    LEAST_PATIENCE = 500, /* milliseconds for each question, even if the commits took all the time */
};

/* One partition's, as its leader tells it. */
typedef struct Log {
    const Partition *partition; /* NULL if no group has a commit on it */
    int64_t start, end;
    int32_t epoch; /* the one that this round asks about, or UNKNOWN */
    int64_t epoch_end;
    bool told; /* the last question was answered */
} Log;

typedef struct Reader {
    Commit *commit;
    Log *log;
} Reader;

typedef LIST(Reader) Readers;

typedef struct Inquiry {
    Log *logs; /* by the partition's place in the snapshot */
    Trouble trouble;
} Inquiry;

static void note_trouble(Look *look, Inquiry *inquiry, int code, const char *why)
{
    trouble_add(&inquiry->trouble, code,
                arena_printf(&look->arena, "the commits could not all be compared with their logs: %s", why));
}

/* NULL for a row that has an error, or that was not asked for. */
static Log *log_of_row(Look *look, Inquiry *inquiry, const char *topic, int32_t index, int code)
{
    const Partition *partition = snapshot_partition(look->snapshot, topic, index);
    if (code != KAFKA_OK && !inquiry->trouble.passing)
        note_trouble(look, inquiry, code,
                     arena_printf(&look->arena, "%s-%d: %s", topic, index, kafka_code_text(code).text));
    return partition && code == KAFKA_OK ? &inquiry->logs[partition - look->snapshot->partitions.items]
                                         : NULL;
}

static void take_offsets(Look *look, Task *task, OffsetKind kind)
{
    ListOffsetsReply reply;
    Fault fault;
    if (!list_offsets_finish(task->call, &look->arena, &reply, &fault))
        note_trouble(look, task->context, fault.code, look_why(look, task->address, &fault));
    FOR_EACH (const ListedOffset, row, reply) {
        Log *log = log_of_row(look, task->context, row->topic, row->partition, row->code);
        if (log)
            *(kind == OFFSET_LATEST ? &log->end : &log->start) = row->offset;
    }
}

static void on_starts(Look *look, Task *task)
{
    take_offsets(look, task, OFFSET_EARLIEST);
}

static void on_ends(Look *look, Task *task)
{
    take_offsets(look, task, OFFSET_LATEST);
}

static void on_epoch_ends(Look *look, Task *task)
{
    EpochEndsReply reply;
    Fault fault;
    if (!epoch_ends_finish(task->call, &look->arena, &reply, &fault))
        note_trouble(look, task->context, fault.code, look_why(look, task->address, &fault));
    FOR_EACH (const EpochEndRow, row, reply) {
        Log *log = log_of_row(look, task->context, row->topic, row->partition, row->code);
        if (log) {
            log->epoch_end = row->end;
            log->told = true;
        }
    }
}

static void wait_a_little_more(Look *look)
{
    look->deadline = MAX_OF(look->deadline, clock_monotonic() + LEAST_PATIENCE);
}

/* The leader's own end, as its high watermark can trail a commit that is sound. */
static void ask_bounds(Look *look, Inquiry *inquiry, Address leader, const PartitionName *names, size_t count)
{
    Route route = look_route(look, leader, LANE_PROBES);
    ListOffsetsAsk ask = {OFFSETS_OF_REPLICA, OFFSET_LATEST, names, count};
    look_await(look, (Task){NO_PART, on_ends, inquiry, leader,
                            .call = list_offsets_start(look->client, route, ask)});
    ask.kind = OFFSET_EARLIEST;
    look_await(look, (Task){NO_PART, on_starts, inquiry, leader,
                            .call = list_offsets_start(look->client, route, ask)});
}

/* Returns the commits whose partitions have a leader. */
static Readers read_bounds(Look *look, Inquiry *inquiry)
{
    const Snapshot *snapshot = look->snapshot;
    typedef LIST(PartitionName) Names;
    Names *names = ARENA_ARRAY(&look->arena, Names, snapshot->brokers.count);
    Readers readers = {0};
    FOR_EACH (Group, group, snapshot->groups) {
        FOR_EACH (Commit, commit, group->commits) {
            const Partition *partition = snapshot_partition(snapshot, commit->topic, commit->partition);
            if (!partition || !snapshot_lists(snapshot, partition->leader))
                continue;
            Log *log = &inquiry->logs[partition - snapshot->partitions.items];
            LIST_ADD(&look->arena, readers, (Reader){commit, log});
            if (log->partition)
                continue;
            *log = (Log){partition, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, false};
            LIST_ADD(&look->arena, names[snapshot_broker_place(snapshot, partition->leader)],
                     partition_wire_name(snapshot, partition));
        }
    }
    wait_a_little_more(look);
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        const Broker *leader = &snapshot->brokers.items[i];
        if (names[i].count && leader->state == BROKER_UP)
            ask_bounds(look, inquiry, broker_address(leader), names[i].items, names[i].count);
        else if (names[i].count)
            note_trouble(look, inquiry, KAFKA_OK,
                         arena_printf(&look->arena, "broker %d does not answer", leader->id));
    }
    look_run(look);
    FOR_EACH (const Reader, reader, readers) {
        reader->commit->log_start = reader->log->start;
        reader->commit->log_end = reader->log->end;
    }
    return readers;
}

/* Whose end is to go into Commit.epoch_end, or UNKNOWN. */
static int32_t epoch_to_ask(const Reader *reader)
{
    const Commit *commit = reader->commit;
    const Partition *partition = reader->log->partition;
    if (commit->log_end == UNKNOWN)
        return UNKNOWN;
    if (commit_predates_leader(commit, partition))
        return commit->epoch;
    return commit->epoch == UNKNOWN && commit->offset > commit->log_end && partition->leader_epoch > 0
               ? 0
               : UNKNOWN;
}

/* Asks about one epoch of each partition, and leaves in the list the commits that wait for another. */
static void read_epoch_round(Look *look, Inquiry *inquiry, Readers *readers)
{
    const Snapshot *snapshot = look->snapshot;
    typedef LIST(EpochEndAsk) Asks;
    Asks *asks = ARENA_ARRAY(&look->arena, Asks, snapshot->brokers.count);
    FOR_EACH (const Reader, reader, *readers)
        *reader->log = (Log){reader->log->partition, .epoch = UNKNOWN, .epoch_end = UNKNOWN};
    FOR_EACH (const Reader, reader, *readers) {
        Log *log = reader->log;
        if (log->epoch != UNKNOWN)
            continue;
        log->epoch = epoch_to_ask(reader);
        if (log->epoch != UNKNOWN)
            LIST_ADD(&look->arena, asks[snapshot_broker_place(snapshot, log->partition->leader)],
                     (EpochEndAsk){reader->commit->topic, reader->commit->partition, log->epoch});
    }
    wait_a_little_more(look);
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        if (!asks[i].count)
            continue;
        Address leader = broker_address(&snapshot->brokers.items[i]);
        Call *call = epoch_ends_start(look->client, look_route(look, leader, LANE_PROBES), asks[i].items,
                                      asks[i].count);
        look_await(look, (Task){NO_PART, on_epoch_ends, inquiry, leader, .call = call});
    }
    look_run(look);

    size_t kept = 0;
    FOR_EACH (const Reader, reader, *readers) {
        int32_t epoch = epoch_to_ask(reader);
        if (epoch == UNKNOWN || !reader->log->told)
            continue;
        if (epoch == reader->log->epoch)
            reader->commit->epoch_end = reader->log->epoch_end;
        else
            readers->items[kept++] = *reader;
    }
    readers->count = kept;
}

Trouble commit_logs_read(Look *look)
{
    Inquiry inquiry = {.logs = ARENA_ARRAY(&look->arena, Log, look->snapshot->partitions.count)};
    for (Readers readers = read_bounds(look, &inquiry); readers.count;)
        read_epoch_round(look, &inquiry, &readers);
    return inquiry.trouble;
}
