#include "describe/followers.h"

#include "base/format.h"
#include "describe/words.h"
#include "model/broker_settings.h"

enum {
    MOST_LINKS = 12,
};

static const char *words_pace(Arena *arena, const CatchUp *headway)
{
    switch (headway->pace) {
    case PACE_LEVEL:
        return "level with the leader, and not back in the ISR yet";
    case PACE_MOVING:
        return headway->lag == UNKNOWN ? "moving; the leader's end is not known"
                                       : "moving; too soon for a rate";
    case PACE_CATCHING_UP:
        return arena_printf(arena, "catching up, about %s to go", fmt_duration(headway->to_go).text);
    case PACE_FALLING_BEHIND:
        return "falling behind, as it moves no faster than the leader";
    case PACE_STUCK:
        return arena_printf(arena, "stuck, with no step for %s", fmt_duration(headway->still_for).text);
    default:
        break;
    }
    if (headway->error)
        return arena_printf(arena, "its log was not read: %s", headway->error);
    if (headway->still_for >= 1000)
        return arena_printf(arena, "no step in %s; too soon to call it stuck",
                            fmt_duration(headway->still_for).text);
    return "slow or stuck is not known until two samples show it";
}

const char *words_headway(Arena *arena, const CatchUp *headway)
{
    const char *pace = words_pace(arena, headway);
    if (headway->throttle == UNKNOWN)
        return pace;
    return arena_printf(arena, "%s (throttled to %s)", pace, fmt_rate(headway->throttle).text);
}

Role pace_role(Pace pace)
{
    if (pace == PACE_STUCK)
        return ROLE_CRITICAL;
    return pace == PACE_FALLING_BEHIND ? ROLE_WARNING : ROLE_TEXT;
}

Copy copy_or_unknown(const Partition *partition, int32_t broker)
{
    const Copy *copy = partition_copy(partition, broker);
    return copy ? *copy
                : (Copy){.broker = broker,
                         .log_start = UNKNOWN,
                         .last_epoch = UNKNOWN,
                         .log_end = UNKNOWN,
                         .size = UNKNOWN};
}

static void describe_range(Doc *doc, const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    const Copy *leader = partition_copy(partition, partition->leader);
    const char *name = partition_name(doc->arena, snapshot, partition);
    Range range = follower_range(partition, id);
    if (range == RANGE_BEFORE)
        doc_add(doc, ROLE_WARNING, 0,
                "Broker %d ends before the leader's %s starts, at %s: it has to start again from there.", id,
                name, fmt_count(leader->log_start).text);
    else if (range == RANGE_BEYOND)
        doc_add(doc, ROLE_WARNING, 0, "Broker %d ends beyond the leader's %s: it has to cut its tail.", id,
                name);
}

const char *words_replica_state(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    ReplicaState state = replica_state(snapshot, partition, id);
    return id == partition->leader && state == REPLICA_IN_SYNC ? "leader" : replica_state_name(state);
}

static void describe_replica_row(Doc *doc, const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    const Broker *broker = snapshot_broker(snapshot, id);
    const char *place = broker ? words_place(doc->arena, broker) : NULL;
    Copy copy = copy_or_unknown(partition, id);
    doc_add(doc, ROLE_TABLE, 0, "%-7d %-12s %13s %5s %8s  %s%s", id,
            words_replica_state(snapshot, partition, id), fmt_count(copy.log_end).text,
            fmt_count(copy.last_epoch).text, fmt_bytes(copy.size).text, place ? place : "?",
            ids_contain(partition_detail(partition)->removing, id) ? " (leaving)" : "");
}

static const char *words_lag(Arena *arena, int64_t lag)
{
    return lag > 0 ? arena_printf(arena, ", %s behind", fmt_counted(lag, "offset").text) : "";
}

/* One that moves has a connection, whatever the settings seem to say. */
static void describe_mismatch(Doc *doc, const Snapshot *snapshot, int32_t follower, int32_t leader, Pace pace)
{
    const char *mismatch =
        pace_moves(pace) ? NULL : listener_mismatch(doc->arena, snapshot, follower, leader);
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
    doc_add(doc, ROLE_TABLE, 0, "%-7s %-12s %13s %5s %8s  %s", "REPLICA", "STATE", "LOG END", "EPOCH", "SIZE",
            "WHERE");
    FOR_EACH_ID (id, partition_replicas(partition))
        describe_replica_row(doc, snapshot, partition, id);
    FOR_EACH_ID (id, partition_replicas(partition)) {
        if (replica_state(snapshot, partition, id) == REPLICA_FAILED_DIR)
            doc_add(doc, ROLE_CRITICAL, 0,
                    "Broker %d cannot catch up: the log directory of its copy is offline.", id);
        if (!follower_has_headway(snapshot, partition, id))
            continue;
        CatchUp headway = follower_headway(snapshot, partition, id);
        doc_add(doc, pace_role(headway.pace), 0, "Broker %d%s: %s.", id, words_lag(doc->arena, headway.lag),
                words_headway(doc->arena, &headway));
        describe_mismatch(doc, snapshot, id, partition->leader, headway.pace);
        describe_range(doc, snapshot, partition, id);
    }
    describe_blame(doc, snapshot, partition);
}

void describe_link(Doc *doc, const Snapshot *snapshot, const Link *link)
{
    Arena *arena = doc->arena;
    size_t count = link->partitions.count;
    const char *sampled = link->sampled == 0 || link->sampled == count
                              ? ""
                              : arena_printf(arena, " (%zu sampled)", link->sampled);
    const char *stuck =
        link->stuck.count == 0 || link->stuck.count == link->sampled
            ? ""
            : arena_printf(arena, "on %s it is ", words_which_partitions(arena, snapshot, &link->stuck));
    doc_add(doc, pace_role(link->headway.pace), 0, "Broker %d trails leader %d on %s%s%s: %s%s.",
            link->follower, link->leader, words_which_partitions(arena, snapshot, &link->partitions), sampled,
            words_lag(arena, link->headway.lag), stuck, words_headway(arena, &link->headway));
    describe_mismatch(doc, snapshot, link->follower, link->leader, link->headway.pace);
}

static void describe_pair(Doc *doc, const Snapshot *snapshot, const Partition *partition, int32_t follower,
                          Pace pace)
{
    doc_add(doc, ROLE_TABLE, 0, "%s", partition_name(doc->arena, snapshot, partition));
    FOR_EACH_ID (id, IDS(partition->leader, follower)) {
        Copy copy = copy_or_unknown(partition, id);
        const char *role = id != follower ? "leader" : pace_name(pace);
        doc_add(doc, ROLE_TABLE, 2, "%-5d %-14s %13s %5s %8s", id, role ? role : "?",
                fmt_count(copy.log_end).text, fmt_count(copy.last_epoch).text, fmt_bytes(copy.size).text);
    }
    describe_range(doc, snapshot, partition, follower);
}

void describe_link_copies(Doc *doc, const Snapshot *snapshot, const Link *link, size_t most)
{
    if (link->sampled == 0 || most == 0)
        return;
    doc_add(doc, ROLE_TABLE, 0, "%-7s %-14s %13s %5s %8s", "REPLICA", "STATE", "LOG END", "EPOCH", "SIZE");
    size_t shown = MIN_OF(link->stuck.count, most);
    for (size_t i = 0; i < shown; i++)
        describe_pair(doc, snapshot, link->stuck.items[i], link->follower, PACE_STUCK);
    FOR_EACH (const Partition *const, partition, link->partitions) {
        if (shown == most || !partition_copy(*partition, link->follower))
            continue;
        Pace pace = follower_headway(snapshot, *partition, link->follower).pace;
        if (pace != PACE_STUCK) {
            describe_pair(doc, snapshot, *partition, link->follower, pace);
            shown++;
        }
    }
    if (link->partitions.count > shown)
        doc_add(doc, ROLE_DIM, 0, "and %s more", fmt_count((int64_t)(link->partitions.count - shown)).text);
}

void describe_links(Doc *doc, const Snapshot *snapshot, const LinkList *links, size_t rows)
{
    LinkList sorted = links_worst_first(doc->arena, links);
    bool any = false, all = true;
    FOR_EACH (const Link, link, sorted) {
        any = any || link->sampled > 0;
        all = all && link->sampled == link->partitions.count;
        if (link - sorted.items >= MOST_LINKS)
            continue;
        if (rows > 0)
            doc_gap(doc);
        describe_link(doc, snapshot, link);
        describe_link_copies(doc, snapshot, link, rows);
    }
    if (sorted.count > MOST_LINKS)
        doc_add(doc, ROLE_DIM, 0, "And %s more pairs of follower and leader.",
                fmt_count((int64_t)(sorted.count - MOST_LINKS)).text);
    if (any && !all)
        doc_add(doc, ROLE_DIM, 0, "At most %d partitions are sampled. Lag and pace cover those alone.",
                FOLLOWERS_SAMPLED);
}
