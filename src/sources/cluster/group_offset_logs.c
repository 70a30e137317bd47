/* The logs under the groups' offsets: where each starts and ends, and where an offset's epoch ends in it. */
#include "sources/cluster/groups.h"

#include "base/clock.h"
#include "model/commit_epoch.h"

enum {
    LEAST_PATIENCE = 500, /* milliseconds for each question, even if the offsets took all the time */
};

/* One partition's, as its leader tells it. */
typedef struct Log {
    const Partition *partition; /* NULL if no group has an offset on it */
    int64_t start, end;
    int32_t epoch; /* the one that this round asks about, or UNKNOWN */
    int64_t epoch_end;
    bool told; /* the last question was answered */
} Log;

typedef struct Reader {
    CommittedOffset *commit;
    Log *log;
} Reader;

typedef LIST(Reader) Readers;

typedef struct Inquiry {
    Log *logs; /* by the partition's place in the snapshot */
    Trouble trouble;
} Inquiry;

static void note_trouble(Scan *scan, Inquiry *inquiry, int code, const char *why)
{
    trouble_add(&inquiry->trouble, code,
                arena_printf(&scan->arena,
                             "the committed offsets could not all be compared with their logs: %s", why));
}

/* NULL for a row that has an error, or that was not asked for. */
static Log *log_of_row(Scan *scan, Inquiry *inquiry, const char *topic, int32_t index, int code)
{
    const Partition *partition = snapshot_partition(scan->snapshot, topic, index);
    if (code != KAFKA_OK && !inquiry->trouble.passing)
        note_trouble(scan, inquiry, code,
                     arena_printf(&scan->arena, "%s-%d: %s", topic, index, kafka_code_text(code).text));
    return partition && code == KAFKA_OK ? &inquiry->logs[partition - scan->snapshot->partitions.items]
                                         : NULL;
}

static void take_offsets(Scan *scan, PendingCall *pending, OffsetKind kind)
{
    ListOffsetsReply reply;
    Fault fault;
    if (!list_offsets_finish(pending->call, &scan->arena, &reply, &fault))
        note_trouble(scan, pending->context, fault.code, scan_why(scan, pending->address, &fault));
    FOR_EACH (const ListedOffset, row, reply) {
        Log *log = log_of_row(scan, pending->context, row->topic, row->partition, row->code);
        if (log)
            *(kind == OFFSET_LATEST ? &log->end : &log->start) = row->offset;
    }
}

static void on_starts(Scan *scan, PendingCall *pending)
{
    take_offsets(scan, pending, OFFSET_EARLIEST);
}

static void on_ends(Scan *scan, PendingCall *pending)
{
    take_offsets(scan, pending, OFFSET_LATEST);
}

static void on_epoch_ends(Scan *scan, PendingCall *pending)
{
    EpochEndsReply reply;
    Fault fault;
    if (!epoch_ends_finish(pending->call, &scan->arena, &reply, &fault))
        note_trouble(scan, pending->context, fault.code, scan_why(scan, pending->address, &fault));
    FOR_EACH (const EpochEndRow, row, reply) {
        Log *log = log_of_row(scan, pending->context, row->topic, row->partition, row->code);
        if (log) {
            log->epoch_end = row->end;
            log->told = true;
        }
    }
}

static void wait_a_little_more(Scan *scan)
{
    scan->deadline = MAX_OF(scan->deadline, clock_monotonic() + LEAST_PATIENCE);
}

/* The leader's own end, as its high watermark can trail an offset that is sound. */
static void ask_bounds(Scan *scan, Inquiry *inquiry, Address leader, const PartitionName *names, size_t count)
{
    Route route = scan_route(scan, leader, LANE_PROBES);
    ListOffsetsAsk ask = {OFFSETS_OF_REPLICA, OFFSET_LATEST, names, count};
    scan_await(scan, (PendingCall){NO_PART, on_ends, inquiry, leader,
                                   .call = list_offsets_start(scan->client, route, ask)});
    ask.kind = OFFSET_EARLIEST;
    scan_await(scan, (PendingCall){NO_PART, on_starts, inquiry, leader,
                                   .call = list_offsets_start(scan->client, route, ask)});
}

/* Returns the offsets whose partitions have a leader. */
static Readers read_bounds(Scan *scan, Inquiry *inquiry)
{
    const Snapshot *snapshot = scan->snapshot;
    typedef LIST(PartitionName) Names;
    Names *names = ARENA_ARRAY(&scan->arena, Names, snapshot->brokers.count);
    Readers readers = {0};
    FOR_EACH (Group, group, snapshot->groups) {
        FOR_EACH (CommittedOffset, commit, group->commits) {
            const Partition *partition = snapshot_partition(snapshot, commit->topic, commit->partition);
            if (!partition || !snapshot_lists(snapshot, partition->leader))
                continue;
            Log *log = &inquiry->logs[partition - snapshot->partitions.items];
            LIST_ADD(&scan->arena, readers, (Reader){commit, log});
            if (log->partition)
                continue;
            *log = (Log){partition, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, false};
            LIST_ADD(&scan->arena, names[snapshot_broker_place(snapshot, partition->leader)],
                     partition_wire_name(snapshot, partition));
        }
    }
    wait_a_little_more(scan);
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        const Broker *leader = &snapshot->brokers.items[i];
        if (names[i].count && leader->state == BROKER_UP)
            ask_bounds(scan, inquiry, broker_address(leader), names[i].items, names[i].count);
        else if (names[i].count)
            note_trouble(scan, inquiry, KAFKA_OK,
                         arena_printf(&scan->arena, "broker %d does not answer", leader->id));
    }
    scan_run(scan);
    FOR_EACH (const Reader, reader, readers) {
        reader->commit->log_start = reader->log->start;
        reader->commit->log_end = reader->log->end;
    }
    return readers;
}

/* Whose end is to go into CommittedOffset.epoch_end, or UNKNOWN. */
static int32_t epoch_to_ask(const Reader *reader)
{
    const CommittedOffset *commit = reader->commit;
    const Partition *partition = reader->log->partition;
    if (commit->log_end == UNKNOWN)
        return UNKNOWN;
    if (commit_predates_leader(commit, partition))
        return commit->epoch;
    return commit->epoch == UNKNOWN && commit->offset > commit->log_end && partition->leader_epoch > 0
               ? 0
               : UNKNOWN;
}

/* Asks about one epoch of each partition, and leaves in the list the offsets that wait for another. */
static void read_epoch_round(Scan *scan, Inquiry *inquiry, Readers *readers)
{
    const Snapshot *snapshot = scan->snapshot;
    typedef LIST(EpochEndAsk) Asks;
    Asks *asks = ARENA_ARRAY(&scan->arena, Asks, snapshot->brokers.count);
    FOR_EACH (const Reader, reader, *readers)
        *reader->log = (Log){reader->log->partition, .epoch = UNKNOWN, .epoch_end = UNKNOWN};
    FOR_EACH (const Reader, reader, *readers) {
        Log *log = reader->log;
        if (log->epoch != UNKNOWN)
            continue;
        log->epoch = epoch_to_ask(reader);
        if (log->epoch != UNKNOWN)
            LIST_ADD(&scan->arena, asks[snapshot_broker_place(snapshot, log->partition->leader)],
                     (EpochEndAsk){reader->commit->topic, reader->commit->partition, log->epoch});
    }
    wait_a_little_more(scan);
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        if (!asks[i].count)
            continue;
        Address leader = broker_address(&snapshot->brokers.items[i]);
        Call *call = epoch_ends_start(scan->client, scan_route(scan, leader, LANE_PROBES), asks[i].items,
                                      asks[i].count);
        scan_await(scan, (PendingCall){NO_PART, on_epoch_ends, inquiry, leader, .call = call});
    }
    scan_run(scan);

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

Trouble group_offset_logs_read(Scan *scan)
{
    Inquiry inquiry = {.logs = ARENA_ARRAY(&scan->arena, Log, scan->snapshot->partitions.count)};
    for (Readers readers = read_bounds(scan, &inquiry); readers.count;)
        read_epoch_round(scan, &inquiry, &readers);
    return inquiry.trouble;
}
