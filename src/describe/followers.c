#include "describe/followers.h"

#include "base/format.h"
#include "base/table.h"
#include "describe/words.h"

enum {
    MOST_PAIRS = 12,
};

static const char *words_trend(Arena *arena, const FollowerLag *progress)
{
    switch (progress->trend) {
    case TREND_CAUGHT_UP:
        return "caught up with the leader, and not back in the ISR yet";
    case TREND_MOVING:
        return progress->lag == UNKNOWN ? "moving; the leader's end is not known"
                                        : "moving; too soon for a rate";
    case TREND_CATCHING_UP:
        if (progress->to_go == UNKNOWN)
            return "catching up";
        return arena_printf(arena, "catching up, about %s to go", fmt_duration(progress->to_go).text);
    case TREND_FALLING_BEHIND:
        return "falling behind, as its log grows no faster than the leader's";
    case TREND_STUCK:
        return arena_printf(arena, "stuck, with no progress for %s", fmt_duration(progress->still_for).text);
    default:
        break;
    }
    if (progress->error)
        return arena_printf(arena, "its log was not read: %s", progress->error);
    if (progress->still_for >= 1000)
        return arena_printf(arena, "no progress in %s; too soon to call it stuck",
                            fmt_duration(progress->still_for).text);
    return "slow or stuck is not known until two samples show it";
}

const char *words_follower_lag(Arena *arena, const FollowerLag *progress)
{
    const char *trend = words_trend(arena, progress);
    if (progress->throttle == UNKNOWN)
        return trend;
    return arena_printf(arena, "%s (throttled to %s)", trend, fmt_rate(progress->throttle).text);
}

static Role trend_role(LagTrend trend)
{
    if (trend == TREND_STUCK)
        return ROLE_CRITICAL;
    return trend == TREND_FALLING_BEHIND ? ROLE_WARNING : ROLE_TEXT;
}

ReplicaLog log_or_unknown(const Partition *partition, int32_t broker)
{
    const ReplicaLog *log = partition_log(partition, broker);
    return log ? *log
               : (ReplicaLog){.broker = broker,
                              .log_start = UNKNOWN,
                              .last_epoch = UNKNOWN,
                              .log_end = UNKNOWN,
                              .size = UNKNOWN};
}

static void describe_range(Doc *doc, const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    const ReplicaLog *leader = partition_log(partition, partition->leader);
    const char *name = partition_name(doc->arena, snapshot, partition);
    Range range = follower_range(partition, id);
    if (range == RANGE_BEFORE)
        doc_add(doc, ROLE_WARNING, 0,
                "Broker %d ends before the leader's %s starts, at %s: it has to start again from there.", id,
                name, fmt_count(leader->log_start).text);
    else if (range == RANGE_BEYOND)
        doc_add(doc, ROLE_WARNING, 0, "Broker %d ends beyond the leader's %s: it has to truncate its log.",
                id, name);
}

const char *words_replica_state(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    ReplicaState state = replica_state(snapshot, partition, id);
    return id == partition->leader && state == REPLICA_IN_SYNC ? "leader" : replica_state_name(state);
}

/* The cells LOG END, EPOCH and SIZE. */
static void add_log_cells(Table *table, const Partition *partition, int32_t id)
{
    ReplicaLog log = log_or_unknown(partition, id);
    TABLE_ROW(table, fmt_count(log.log_end).text, fmt_count(log.last_epoch).text, fmt_bytes(log.size).text);
}

static const char *words_lag(Arena *arena, int64_t lag)
{
    return lag > 0 ? arena_printf(arena, ", %s behind", fmt_counted(lag, "offset").text) : "";
}

/* A follower that makes progress has a connection, whatever the configs seem to say. */
static void describe_mismatch(Doc *doc, const Snapshot *snapshot, int32_t follower, int32_t leader,
                              LagTrend trend)
{
    const char *mismatch =
        trend_moves(trend) ? NULL : listener_mismatch(doc->arena, snapshot, follower, leader);
    if (mismatch)
        doc_add(doc, ROLE_WARNING, 2, "Likely cause: %s.", mismatch);
}

static void describe_blame(Doc *doc, const Snapshot *snapshot, const Partition *partition)
{
    size_t behind = 0;
    FOR_EACH_ID (id, partition_replicas(partition))
        behind += follower_is_behind(snapshot, partition, id);
    if (behind > 1 && behind + 1 == partition->replica_count && !partition_is_offline(snapshot, partition))
        doc_add(doc, ROLE_WARNING, 0,
                "No follower is in sync, and none is known to be down: suspect the leader.");
}

void describe_replicas(Doc *doc, const Snapshot *snapshot, const Partition *partition)
{
    Table table = {.doc = doc};
    TABLE_HEAD(&table, "REPLICA", "STATE", ">LOG END", ">EPOCH", ">SIZE", "WHERE");
    FOR_EACH_ID (id, partition_replicas(partition)) {
        const Broker *broker = snapshot_broker(snapshot, id);
        const char *place = broker ? words_place(doc->arena, broker) : NULL;
        TABLE_ROW(&table, fmt_ids(IDS(id)).text, words_replica_state(snapshot, partition, id));
        add_log_cells(&table, partition, id);
        table_cell(&table, "%s%s", place ? place : "?",
                   ids_contain(partition_detail(partition)->removing, id) ? " (leaving)" : "");
    }
    table_end(&table, 0);
    FOR_EACH_ID (id, partition_replicas(partition)) {
        if (replica_state(snapshot, partition, id) == REPLICA_FAILED_DIR)
            doc_add(doc, ROLE_CRITICAL, 0,
                    "Broker %d cannot catch up: the log directory of its replica is offline.", id);
        if (!follower_is_copying(snapshot, partition, id))
            continue;
        FollowerLag progress = follower_lag(snapshot, partition, id);
        doc_add(doc, trend_role(progress.trend), 0, "Broker %d%s: %s.", id,
                words_lag(doc->arena, progress.lag), words_follower_lag(doc->arena, &progress));
        describe_mismatch(doc, snapshot, id, partition->leader, progress.trend);
        describe_range(doc, snapshot, partition, id);
    }
    describe_blame(doc, snapshot, partition);
}

void describe_follower_pair(Doc *doc, const Snapshot *snapshot, const FollowerPair *pair)
{
    Arena *arena = doc->arena;
    size_t count = pair->partitions.count;
    const char *sampled = pair->sampled == 0 || pair->sampled == count
                              ? ""
                              : arena_printf(arena, " (%zu sampled)", pair->sampled);
    const char *stuck =
        pair->stuck.count == 0 || pair->stuck.count == pair->sampled
            ? ""
            : arena_printf(arena, "on %s it is ", words_which_partitions(arena, snapshot, &pair->stuck));
    doc_add(doc, trend_role(pair->progress.trend), 0, "Broker %d is behind leader %d on %s%s%s: %s%s.",
            pair->follower, pair->leader, words_which_partitions(arena, snapshot, &pair->partitions), sampled,
            words_lag(arena, pair->progress.lag), stuck, words_follower_lag(arena, &pair->progress));
    describe_mismatch(doc, snapshot, pair->follower, pair->leader, pair->progress.trend);
}

static void add_pair(Table *table, const Snapshot *snapshot, const Partition *partition, int32_t follower,
                     LagTrend trend)
{
    doc_add(table->doc, ROLE_TABLE, 0, "%s", partition_name(table->doc->arena, snapshot, partition));
    FOR_EACH_ID (id, IDS(partition->leader, follower)) {
        table_cell(table, "  %d", id);
        TABLE_ROW(table, id != follower             ? "leader"
                         : trend == TREND_CAUGHT_UP ? "caught up"
                                                    : trend_name(trend));
        add_log_cells(table, partition, id);
    }
    describe_range(table->doc, snapshot, partition, follower);
}

void describe_pair_logs(Doc *doc, const Snapshot *snapshot, const FollowerPair *pair, size_t most)
{
    if (pair->sampled == 0 || most == 0)
        return;
    Table table = {.doc = doc};
    TABLE_HEAD(&table, "REPLICA", "STATE", ">LOG END", ">EPOCH", ">SIZE");
    size_t shown = MIN_OF(pair->stuck.count, most);
    for (size_t i = 0; i < shown; i++)
        add_pair(&table, snapshot, pair->stuck.items[i], pair->follower, TREND_STUCK);
    FOR_EACH (const Partition *const, partition, pair->partitions) {
        if (shown == most || !partition_log(*partition, pair->follower))
            continue;
        LagTrend trend = follower_lag(snapshot, *partition, pair->follower).trend;
        if (trend != TREND_STUCK) {
            add_pair(&table, snapshot, *partition, pair->follower, trend);
            shown++;
        }
    }
    table_end(&table, 0);
    describe_rest(doc, 0, pair->partitions.count, shown);
}

void describe_follower_pairs(Doc *doc, const Snapshot *snapshot, const FollowerPairs *pairs, size_t rows)
{
    FollowerPairs sorted = follower_pairs_worst_first(doc->arena, pairs);
    bool any = false, all = true;
    FOR_EACH (const FollowerPair, pair, sorted) {
        any = any || pair->sampled > 0;
        all = all && pair->sampled == pair->partitions.count;
        if (pair - sorted.items >= MOST_PAIRS)
            continue;
        if (rows > 0)
            doc_gap(doc);
        describe_follower_pair(doc, snapshot, pair);
        describe_pair_logs(doc, snapshot, pair, rows);
    }
    if (sorted.count > MOST_PAIRS)
        doc_add(doc, ROLE_DIM, 0, "And %s more pairs of follower and leader.",
                fmt_count((int64_t)(sorted.count - MOST_PAIRS)).text);
    if (any && !all)
        doc_add(doc, ROLE_DIM, 0, "At most %d partitions are sampled. Lag and trend cover those alone.",
                FOLLOWERS_SAMPLED);
}

void describe_comparison(Doc *doc, const Comparison *comparison)
{
    FOR_EACH (const Difference, difference, comparison->differences) {
        doc_add(doc, ROLE_WARNING, 0, "%s differs:", difference->key);
        FOR_EACH (const Variant, variant, difference->variants)
            doc_add(doc, ROLE_TEXT, 2, "%s on %s", variant->value ? variant->value : "not set",
                    fmt_nodes("broker", variant->brokers).text);
    }
    if (comparison->differences.count == 0 && comparison->compared.count > 1)
        doc_add(doc, ROLE_GOOD, 0, "The replication configs are the same on %s.",
                fmt_nodes("broker", comparison->compared).text);
    if (comparison->unread.count > 0)
        doc_add(doc, ROLE_DIM, 0, "Not compared: the configs of %s were not read.",
                fmt_nodes("broker", comparison->unread).text);
    else if (comparison->compared.count < 2)
        doc_add(doc, ROLE_DIM, 0, "Fewer than two brokers run, so there is nothing to compare.");
}

void describe_listeners(Doc *doc, const Snapshot *snapshot, IdList brokers)
{
    IdList read = {0};
    FOR_EACH_ID (id, brokers)
        if (snapshot_broker(snapshot, id) && snapshot_broker(snapshot, id)->configs.count > 0)
            read = ids_with(doc->arena, read, id);
    StringList keys = listener_keys_to_show(doc->arena, snapshot, read);
    FOR_EACH (const char *, key, keys) {
        doc_add(doc, ROLE_DIM, 0, "%s", *key);
        FOR_EACH_ID (id, read) {
            const char *value = broker_config(snapshot_broker(snapshot, id), *key);
            doc_add(doc, ROLE_TEXT, 2, "broker %d: %s", id, value ? value : "not set");
        }
    }
    IdList unread = ids_minus(doc->arena, brokers, read);
    FOR_EACH_ID (id, unread) {
        const Broker *broker = snapshot_broker(snapshot, id);
        if (broker && broker->host)
            doc_add(doc, ROLE_WARNING, 0, "The configs of broker %d were not read. Clients are sent to %s.",
                    id, fmt_address(broker->host, broker->port).text);
        else
            doc_add(doc, ROLE_WARNING, 0, "The configs of broker %d were not read.", id);
    }
}
