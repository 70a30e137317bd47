/* The facts of followers that run and are out of sync. Each member of their lists is a FollowerPair. */
#include "runbook/facts.h"

#include "base/text.h"
#include "describe/followers.h"
#include "model/broker_settings.h"
#include "runbook/summary.h"

enum {
    PARTITIONS_SHOWN = 3,
};

typedef bool PairTest(const Facts *facts, const FollowerPair *pair);

static const FollowerPair *pair_of(const Facts *facts)
{
    return facts->follower;
}

static IdList brokers_blamed(const Facts *facts, FindingId id)
{
    const Finding *finding = findings_find(facts->findings, finding_kinds[id].id);
    return finding ? finding->brokers : (IdList){0};
}

static PartitionList out_of_range(const Facts *facts, const FollowerPair *pair)
{
    PartitionList partitions = {0};
    FOR_EACH (const Partition *const, partition, pair->stuck)
        if (follower_range(*partition, pair->follower) > RANGE_WITHIN)
            LIST_ADD(facts->arena, partitions, *partition);
    return partitions;
}

static bool is_stalled(const Facts *facts, const FollowerPair *pair)
{
    (void)facts;
    return !trend_moves(pair->progress.trend);
}

static bool is_slow(const Facts *facts, const FollowerPair *pair)
{
    (void)facts;
    return pair->progress.trend == TREND_FALLING_BEHIND || pair->progress.throttle != UNKNOWN;
}

static bool is_cut_off(const Facts *facts, const FollowerPair *pair)
{
    return is_stalled(facts, pair) &&
           (listener_mismatch(facts->arena, facts->snapshot, pair->follower, pair->leader) ||
            (!is_slow(facts, pair) &&
             ids_contain(brokers_blamed(facts, FINDING_LEADER_ISOLATED), pair->leader)));
}

static bool is_astray(const Facts *facts, const FollowerPair *pair)
{
    return !is_cut_off(facts, pair) && out_of_range(facts, pair).count > 0;
}

static bool is_unexplained(const Facts *facts, const FollowerPair *pair)
{
    bool too_soon = pair->progress.trend != TREND_STUCK && pair->progress.still_for != UNKNOWN;
    bool left_out =
        pair->sampled == 0 && facts->snapshot->past.lag_histories.count > 0; /* the sample was full */
    return is_stalled(facts, pair) && !too_soon && !left_out && !is_slow(facts, pair) &&
           !is_cut_off(facts, pair) && !is_astray(facts, pair);
}

/* A partial scan can show such followers, but never that there are none. A NULL test takes all. */
static Value followers_where(const Facts *facts, PairTest *test)
{
    MemberList members = {0};
    FOR_EACH (const FollowerPair, pair, facts->summary->pairs)
        if (!test || test(facts, pair))
            LIST_ADD(
                facts->arena, members,
                (Member){arena_printf(facts->arena, "%d (leader %d)", pair->follower, pair->leader), pair});
    bool seen = members.count > 0 || (facts->summary->complete && facts->summary->states_known);
    return seen ? value_members(members) : VALUE_UNKNOWN;
}

static Value read_lagging(const Facts *facts)
{
    return followers_where(facts, NULL);
}

static Value read_stalled(const Facts *facts)
{
    return followers_where(facts, is_stalled);
}

static Value read_slow(const Facts *facts)
{
    return followers_where(facts, is_slow);
}

static Value read_cut_off(const Facts *facts)
{
    return followers_where(facts, is_cut_off);
}

static Value read_astray(const Facts *facts)
{
    return followers_where(facts, is_astray);
}

static Value read_fetch_cause_unknown(const Facts *facts)
{
    for (size_t i = 0; facts->logs && i < facts->logs->findings.count; i++) {
        const LogFinding *finding = &facts->logs->findings.items[i];
        if (!finding->stopped && text_equal(finding->runbook, finding_kinds[FINDING_FOLLOWER_BEHIND].runbook))
            return value_flag(false);
    }
    Value unexplained = followers_where(facts, is_unexplained);
    return value_flag(!unexplained.known || unexplained.members.count > 0);
}

static Value read_failed_brokers(const Facts *facts)
{
    IdList brokers = brokers_blamed(facts, FINDING_LOG_DIR_OFFLINE);
    bool checked = facts_finding(facts, finding_kinds[FINDING_LOG_DIR_OFFLINE].id).known;
    return checked ? value_brokers(brokers) : VALUE_UNKNOWN;
}

static Value read_broker_settings(const Facts *facts)
{
    Value value = value_table(facts->arena);
    Comparison comparison = settings_compare(facts->arena, facts->snapshot);
    describe_comparison(&value.table, &comparison);
    return value;
}

static Value read_id(const Facts *facts)
{
    return value_number(pair_of(facts)->follower);
}

static Value read_host(const Facts *facts)
{
    return value_text(snapshot_broker(facts->snapshot, pair_of(facts)->follower)->host);
}

static Value read_leader(const Facts *facts)
{
    return value_number(pair_of(facts)->leader);
}

static Value read_leader_address(const Facts *facts)
{
    return value_text(
        inter_broker_address(facts->arena, snapshot_broker(facts->snapshot, pair_of(facts)->leader)));
}

static Value read_partitions(const Facts *facts)
{
    return value_partitions(pair_of(facts)->partitions);
}

static Value read_out_of_range(const Facts *facts)
{
    const FollowerPair *pair = pair_of(facts);
    return pair->progress.lag == UNKNOWN ? VALUE_UNKNOWN : value_partitions(out_of_range(facts, pair));
}

static Value read_trend(const Facts *facts)
{
    return value_text(trend_name(pair_of(facts)->progress.trend));
}

static Value read_lag(const Facts *facts)
{
    return value_number(pair_of(facts)->progress.lag);
}

static Value read_to_go(const Facts *facts)
{
    return value_seconds(pair_of(facts)->progress.to_go);
}

static Value read_throttle(const Facts *facts)
{
    return value_number(pair_of(facts)->progress.throttle);
}

static Value read_progress(const Facts *facts)
{
    Value value = value_table(facts->arena);
    describe_follower_pair(&value.table, facts->snapshot, pair_of(facts));
    return value;
}

static Value read_logs(const Facts *facts)
{
    Value value = value_table(facts->arena);
    describe_pair_logs(&value.table, facts->snapshot, pair_of(facts), PARTITIONS_SHOWN);
    return value;
}

static Value read_listeners(const Facts *facts)
{
    Value value = value_table(facts->arena);
    describe_listeners(&value.table, facts->snapshot, IDS(pair_of(facts)->follower, pair_of(facts)->leader));
    return value;
}

const Fact follower_facts[] = {
    {"lagging_followers", TYPE_FOLLOWERS, OF_CLUSTER, read_lagging,
     "each running broker with each leader that it is out of sync with, the worst first"},
    {"stalled_followers", TYPE_FOLLOWERS, OF_CLUSTER, read_stalled, "those with no progress seen"},
    {"slow_followers", TYPE_FOLLOWERS, OF_CLUSTER, read_slow, "those that are falling behind, or throttled"},
    {"cut_off_followers", TYPE_FOLLOWERS, OF_CLUSTER, read_cut_off,
     "stalled, with a leader that is isolated or whose listener does not match"},
    {"astray_followers", TYPE_FOLLOWERS, OF_CLUSTER, read_astray,
     "stuck outside the leader's log, and not in cut_off_followers"},
    {"fetch_cause_unknown", TYPE_FLAG, OF_CLUSTER, read_fetch_cause_unknown,
     "a follower is stuck or may be, and neither the cluster nor a lasting error in a log shows why"},
    {"failed_brokers", TYPE_BROKERS, OF_CLUSTER, read_failed_brokers,
     "running, with a log directory offline"},
    {"broker_settings", TYPE_TABLE, OF_CLUSTER, read_broker_settings,
     "the replication configs that differ between brokers"},
    {"follower.id", TYPE_ID, OF_FOLLOWER, read_id, "its broker's id"},
    {"follower.host", TYPE_TEXT, OF_FOLLOWER, read_host, "its broker's host"},
    {"follower.leader", TYPE_ID, OF_FOLLOWER, read_leader, "the leader that it lags behind"},
    {"follower.leader_address", TYPE_TEXT, OF_FOLLOWER, read_leader_address,
     "the host and port that the leader advertises to brokers"},
    {"follower.partitions", TYPE_PARTITIONS, OF_FOLLOWER, read_partitions, "those on which it lags"},
    {"follower.out_of_range", TYPE_PARTITIONS, OF_FOLLOWER, read_out_of_range,
     "those on which it is stuck before the leader's start, or beyond its end"},
    {"follower.pace", TYPE_TEXT, OF_FOLLOWER, read_trend,
     "level, moving, catching-up, falling-behind or stuck"},
    {"follower.lag", TYPE_NUMBER, OF_FOLLOWER, read_lag, "offsets behind, over the partitions sampled"},
    {"follower.to_go", TYPE_SECONDS, OF_FOLLOWER, read_to_go,
     "until it has caught up; unknown unless it is gaining"},
    {"follower.throttle", TYPE_BYTES, OF_FOLLOWER, read_throttle,
     "the rate a second that holds it back; unknown if none is seen to"},
    {"follower.progress", TYPE_TABLE, OF_FOLLOWER, read_progress, "all of that in a sentence"},
    {"follower.copies", TYPE_TABLE, OF_FOLLOWER, read_logs, "its first three logs beside the leader's"},
    {"follower.listeners", TYPE_TABLE, OF_FOLLOWER, read_listeners,
     "its listener configs beside the leader's"},
    {0},
};
