/* Followers that run and do not keep up, and the writes that fail for it. */
#include "findings/checks/checks.h"

#include "describe/followers.h"
#include "model/broker_settings.h"
#include "model/replication.h"

enum {
    /* With a single follower out, one or two partitions say too little to blame the leader. */
    LEAST_ABANDONED = 3,
};

/* A broker's part in replication. */
typedef struct BrokerTrace {
    bool followed, follows; /* some follower of its is in sync; it is in sync with some leader */
    int64_t abandoned;      /* partitions that it leads with a running follower out of sync */
    IdList followers_out;
    int64_t behind; /* partitions in which it is that follower */
    IdList leaders_ahead;
} BrokerTrace;

static BrokerTrace *trace_of(const CheckContext *context, BrokerTrace *all, int32_t id)
{
    const Snapshot *snapshot = context->snapshot;
    const Broker *broker = snapshot_broker(snapshot, id);
    /* The spare last entry takes an ISR member that is not a replica, which pasted text can hold. */
    return broker ? &all[broker - snapshot->brokers.items] : &all[snapshot->brokers.count];
}

static PartitionList trace_lagging(const CheckContext *context, BrokerTrace *all)
{
    PartitionList lagging = {0};
    FOR_EACH (const Partition *, partition, context->under_replicated) {
        BrokerTrace *leader = trace_of(context, all, (*partition)->leader);
        bool lags = false;
        FOR_EACH_ID (id, partition_replicas(*partition)) {
            if (!follower_is_behind(context->snapshot, *partition, id))
                continue;
            BrokerTrace *follower = trace_of(context, all, id);
            follower->behind++;
            follower->leaders_ahead = ids_with(context->arena, follower->leaders_ahead, (*partition)->leader);
            leader->followers_out = ids_with(context->arena, leader->followers_out, id);
            lags = true;
        }
        leader->abandoned += lags;
        if (lags)
            LIST_ADD(context->arena, lagging, *partition);
    }
    return lagging;
}

static void trace_in_sync(const CheckContext *context, BrokerTrace *all)
{
    FOR_EACH (const Partition, partition, context->snapshot->partitions) {
        if (partition->leader == NO_NODE || partition->isr_count < 2)
            continue;
        trace_of(context, all, partition->leader)->followed = true;
        FOR_EACH_ID (id, partition_isr(partition))
            if (id != partition->leader)
                trace_of(context, all, id)->follows = true;
    }
}

/* Nobody keeps up with it, and the fault is not better put on its followers. */
static bool is_isolated(const CheckContext *context, BrokerTrace *all, const BrokerTrace *leader)
{
    if (leader->followed || leader->abandoned == 0)
        return false;
    bool vouched = false, blameless = true;
    FOR_EACH_ID (id, leader->followers_out) {
        const BrokerTrace *follower = trace_of(context, all, id);
        vouched = vouched || follower->follows;
        blameless = blameless && follower->leaders_ahead.count == 1;
    }
    if (leader->followers_out.count > 1)
        return vouched || blameless;
    return vouched && blameless && leader->abandoned >= LEAST_ABANDONED;
}

/* Each partition with a running follower out of sync, by the end that is blamed for it. */
typedef struct LagBlame {
    BrokerTrace *all;
    IdList isolated;
    PartitionList on_leader, on_follower;
} LagBlame;

static const LagBlame *blame_lag(CheckContext *context)
{
    if (context->lag)
        return context->lag;
    LagBlame *blame = ARENA_NEW(context->arena, LagBlame);
    context->lag = blame;
    blame->all = ARENA_ARRAY(context->arena, BrokerTrace, context->snapshot->brokers.count + 1);
    PartitionList lagging = trace_lagging(context, blame->all);
    if (lagging.count > 0)
        trace_in_sync(context, blame->all);
    FOR_EACH (const Broker, broker, context->snapshot->brokers)
        if (is_isolated(context, blame->all, trace_of(context, blame->all, broker->id)))
            blame->isolated = ids_with(context->arena, blame->isolated, broker->id);
    FOR_EACH (const Partition *, partition, lagging) {
        bool isolated = ids_contain(blame->isolated, (*partition)->leader);
        PartitionList *list = isolated ? &blame->on_leader : &blame->on_follower;
        LIST_ADD(context->arena, *list, *partition);
    }
    return blame;
}

/* Says nothing unless their logs were read. */
static bool add_lag(const CheckContext *context, Finding *finding, const PartitionList *partitions)
{
    if (context->snapshot->past.lag_histories.count == 0)
        return false;
    FollowerPairs pairs = follower_pairs_of(context->arena, context->snapshot, partitions);
    describe_follower_pairs(&finding->doc, context->snapshot, &pairs, 0);
    return true;
}

void check_leader_isolated(CheckContext *context)
{
    const LagBlame *blame = blame_lag(context);
    IdList leaders = blame->isolated;
    PartitionList partitions = blame->on_leader;
    if (partitions.count == 0)
        return;
    Finding *finding =
        check_report(context, check_severity(context, &partitions),
                     "no follower keeps up with %s: suspect the leader", fmt_nodes("broker", leaders).text);
    finding->brokers = leaders;
    FOR_EACH_ID (id, leaders) {
        const char *place = words_place(context->arena, snapshot_broker(context->snapshot, id));
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "Broker %d (%s) is alone in the ISR wherever it leads. Running, and out of sync: %s.", id,
                place ? place : "no address",
                fmt_nodes("broker", trace_of(context, blame->all, id)->followers_out).text);
        const char *address = inter_broker_address(context->arena, snapshot_broker(context->snapshot, id));
        if (address)
            doc_add(&finding->doc, ROLE_TEXT, 0, "It tells them to fetch from %s.", address);
    }
    add_lag(context, finding, &partitions);
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Check its advertised inter-broker address, its firewall and its certificates. Do not stop it to "
            "test this: it holds the only in-sync replicas.");
    check_attach(context, finding, partitions);
}

static void add_leaders_ahead(const CheckContext *context, BrokerTrace *all, Finding *finding)
{
    FOR_EACH_ID (id, finding->brokers) {
        const BrokerTrace *trace = trace_of(context, all, id);
        doc_add(&finding->doc, ROLE_TEXT, 0, "Broker %d is behind %s on %s.", id,
                fmt_nodes("leader", ids_sorted(context->arena, trace->leaders_ahead)).text,
                fmt_counted(trace->behind, "partition").text);
    }
    if (context->snapshot->source == SOURCE_CLUSTER)
        doc_add(&finding->doc, ROLE_TEXT, 0, "'kmedic replicas' tells slow from stuck.");
}

void check_follower_behind(CheckContext *context)
{
    const LagBlame *blame = blame_lag(context);
    PartitionList partitions = blame->on_follower;
    if (partitions.count == 0)
        return;
    IdList followers = {0};
    FOR_EACH (const Broker, broker, context->snapshot->brokers)
        if (!ids_subset(trace_of(context, blame->all, broker->id)->leaders_ahead, blame->isolated))
            followers = ids_with(context->arena, followers, broker->id);

    Finding *finding =
        check_report(context, check_severity(context, &partitions), "%s %s, but out of sync on %s",
                     fmt_nodes("broker", followers).text, one_or_many(followers.count, "is up", "are up"),
                     words_which_partitions(context->arena, context->snapshot, &partitions));
    finding->brokers = followers;
    if (!add_lag(context, finding, &partitions))
        add_leaders_ahead(context, blame->all, finding);
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "After a restart or an election this passes by itself: watch the count fall. If it does not, "
            "look for ReplicaFetcher errors in the follower's log, and for a throttle.");
    if (!snapshot_knows(context->snapshot, PART_REASSIGNMENTS))
        doc_add(&finding->doc, ROLE_DIM, 0,
                "The running reassignments are not known: a replica being added looks the same.");
    check_attach(context, finding, partitions);
}

/* Its old replicas are all in sync, and were too few for min ISR. The new ones count at once. */
static bool waits_for_new_replicas(const Snapshot *snapshot, const Partition *partition)
{
    return !(partition_flags(snapshot, partition) & (FLAG_OFFLINE | FLAG_UNDER_REPLICATED)) &&
           partition->isr_count < min_isr_in_force(snapshot, partition);
}

/* A partition that has all of its replicas, and still too few, is rf-below-min-isr instead. */
void check_under_min_isr(CheckContext *context)
{
    const Snapshot *snapshot = context->snapshot;
    PartitionList blocked = {0};
    IdList missing = {0};
    FOR_EACH (const Partition *, partition, context->under_replicated) {
        if (partition_health(snapshot, *partition) != HEALTH_UNDER_MIN_ISR)
            continue;
        LIST_ADD(context->arena, blocked, *partition);
        FOR_EACH_ID (id, partition_replicas(*partition)) {
            ReplicaState state = replica_state(snapshot, *partition, id);
            if (!ids_contain(partition_isr(*partition), id) && state != REPLICA_ADDING &&
                state != REPLICA_OBSERVER)
                missing = ids_with(context->arena, missing, id);
        }
    }
    IdList joining = {0};
    FOR_EACH (const Partition *, partition, context->moving) {
        if (!waits_for_new_replicas(snapshot, *partition))
            continue;
        LIST_ADD(context->arena, blocked, *partition);
        joining = ids_union(
            context->arena, joining,
            ids_minus(context->arena, partition_detail(*partition)->adding, partition_isr(*partition)));
    }
    if (blocked.count == 0)
        return;

    int64_t others = context->counts.under_min_isr - (int64_t)blocked.count;
    const char *which =
        others > 0 ? arena_printf(context->arena, "%s of the %s", fmt_count((int64_t)blocked.count).text,
                                  fmt_counted(context->counts.under_min_isr, "partition").text)
                   : words_which_partitions(context->arena, snapshot, &blocked);
    Finding *finding =
        check_report(context, SEVERITY_CRITICAL, "%s under min ISR: acks=all writes fail", which);
    finding->brokers = ids_sorted(context->arena, ids_union(context->arena, missing, joining));
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Producers get NOT_ENOUGH_REPLICAS. From Kafka 3.7, consumers see no new records there either, "
            "whatever the acks.");
    if (joining.count > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "A reassignment is copying to %s, and a new replica counts towards min ISR before it is in "
                "sync. Raise the throttle, cancel the reassignment, or lower min ISR until the copying ends.",
                fmt_nodes("broker", ids_sorted(context->arena, joining)).text);
    if (missing.count > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "Missing from the ISR: %s. Get them back in sync; lowering min ISR gives up durability, and "
                "comes last.",
                fmt_nodes("broker", ids_sorted(context->arena, missing)).text);
    if (others > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "Not counted here: %s with every replica in sync, and fewer replicas than min ISR.",
                fmt_counted(others, "partition").text);
    check_attach(context, finding, blocked);
}
