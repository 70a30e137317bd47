#include "describe/describe.h"
#include "findings/findings.h"
#include "model/commit_epoch.h"
#include "support/fixture.h"
#include "unit.h"

static Arena arena;
static Snapshot *snapshot;

static const Snapshot *given(const char *text)
{
    snapshot_release(snapshot);
    snapshot = fixture(text);
    return snapshot;
}

static int clean_up(void **state __attribute__((unused)))
{
    snapshot_release(snapshot);
    arena_free(&arena);
    return 0;
}

static FindingList findings;

/* The ids, in order. */
static const char *found_in(const char *text)
{
    findings = findings_of(given(text), &arena);
    Buf ids = {0};
    FOR_EACH (const Finding, finding, findings) {
        buf_printf(&ids, "%s%s", ids.length ? " " : "", finding->kind->id);
        assert_in_range(strlen(finding->summary), 10, 78);
        assert_true(finding->doc.lines.count > 0);
    }
    return buf_finish(&ids, &arena);
}

#define assert_found(text, ids) assert_string_equal(found_in(text), ids)
#define assert_summary(text) assert_string_equal(findings.items[0].summary, text)

TEST(every_kind_has_a_row)
{
    for (size_t i = 0; i < FINDING_COUNT; i++) {
        assert_non_null(finding_kinds[i].runbook);
        assert_ptr_equal(finding_kind(finding_kinds[i].id), &finding_kinds[i]);
    }
    assert_null(finding_kind("no-such"));
}

TEST(every_row_says_what_it_needs_to_have_been_checked)
{
    Snapshot *unread = snapshot_new(SOURCE_CLUSTER, FIXTURE_NOW);
    for (size_t i = 0; i < FINDING_COUNT; i++)
        if (evidence_holds(unread, finding_kinds[i].needs))
            fail_msg("%s counts as checked when nothing was read", finding_kinds[i].id);
    snapshot_release(unread);
}

TEST(a_healthy_cluster_has_none)
{
    assert_found(
        "broker 1 rack=a; broker 2 rack=b; topic t min=1; p 0 replicas=1,2; quorum leader=1; voter 1", "");
    assert_found("failed partitions", "");
}

TEST(a_dead_broker_comes_before_its_symptoms)
{
    assert_found("broker 1 down for=360; brokers 2,3; topic t min=2; p 0 replicas=1,2,3 isr=1; p 1 "
                 "replicas=1,2,3 isr=1;"
                 "p 2 replicas=2,1,3 leader=2 isr=2; p 3 replicas=2,1,3 leader=2 isr=2,3",
                 "broker-down follower-behind partitions-offline under-min-isr");
    assert_summary("broker 1 down 6 min: explains all 2 offline and 2 under-replicated");
    assert_int_equal(findings.items[0].severity, SEVERITY_CRITICAL);
    assert_ids(findings.items[0].brokers, "1");
    assert_ids(findings_find(&findings, "follower-behind")->brokers, "3");
}

TEST(a_dead_broker_is_as_severe_as_what_it_explains)
{
    assert_found(
        "brokers 2,3; topic t min=1; p 0 replicas=2,1 leader=2 isr=2; p 1 replicas=2,3 leader=2 isr=2",
        "broker-down follower-behind");
    assert_summary("broker 1 down: explains 1 of 2 under-replicated");
    assert_int_equal(findings.items[0].severity, SEVERITY_WARNING);
    assert_found("broker 1 down; brokers 2; topic t; p 0 replicas=2", "broker-down");
    assert_int_equal(findings.items[0].severity, SEVERITY_ADVICE);
}

TEST(it_says_which_broker_to_bring_back_first)
{
    found_in("brokers 3; topic t min=1; p 0 replicas=1,2 isr=2; p 1 replicas=3,1 leader=3 isr=3");
    assert_ids(findings.items[0].brokers, "2,1");
    assert_contains(doc_text(&findings.items[0].doc),
                    "Bring broker 2 back first: it restores 1 offline partition.");
}

TEST(pasted_text_only_suggests_a_death)
{
    assert_found("cluster text; broker 1 unknown; brokers 2; topic t; p 0 replicas=2,1 leader=2 isr=2",
                 "broker-down");
    assert_summary("broker 1 probably down: explains the 1 under-replicated");
}

TEST(a_lost_quorum_comes_first)
{
    assert_found("cluster frozen; broker 1 unreachable; topic t; p 0 replicas=1; quorum; voter 7 epoch=4; "
                 "voter 8 silent; voter 9 silent",
                 "quorum-no-leader broker-unreachable partitions-offline");
    assert_summary("the quorum has no leader: 1 of 3 voters answer, and it takes 2");
    assert_int_equal(findings.items[1].severity, SEVERITY_CRITICAL);
    assert_found("quorum leader=7; voter 7; voter 8; voter 9 silent fetched=20", "voter-down");
    assert_summary("voter 9 down: one more loss stops the quorum");
    assert_found("quorum leader=7 epoch=7; voter 7; voter 8; voter 9 epoch=5", "voter-behind");
    assert_summary("voter 9 is 2 epochs behind the quorum's leader");
}

TEST(a_failed_disk_is_not_lag)
{
    assert_found(
        "brokers 1; broker 2; dir /b offline; topic t min=1; p 0 replicas=1,2 leader=1 isr=1 offline=2",
        "log-dir-offline");
    assert_found("broker 1; dir /a total=100 usable=4; broker 2; dir /a total=100 usable=26", "disk-filling");
    assert_summary("disk 96% full on broker 1");
    assert_int_equal(findings.items[0].severity, SEVERITY_CRITICAL);
}

TEST(a_leader_that_nobody_follows_is_blamed)
{
    assert_found("brokers 1,2,3; topic t min=1; p 0 replicas=1,2,3 leader=1 isr=1; p 1 replicas=2,1,3",
                 "leader-isolated");
    assert_ids(findings.items[0].brokers, "1");
    assert_found(
        "brokers 1,2,3; topic t min=1; p 0 replicas=1,3 leader=1 isr=1; p 1 replicas=2,3 leader=2 isr=2",
        "follower-behind");
    assert_ids(findings.items[0].brokers, "3");
}

TEST(an_empty_last_leader_is_urgent)
{
    assert_found("cluster elr; brokers 1,2,3; topic t min=2; p 0 replicas=1,2,3 isr= elr= last=3;"
                 "copy 1 epoch=0 end=100; copy 2 epoch=1 end=300; copy 3 end=0",
                 "empty-leader-waiting partitions-offline");
    assert_summary("stop broker 3 now: the next change can erase t-0");
    assert_found("cluster elr; brokers 1,3; topic t; p 0 replicas=1,3 isr= elr= last=3; copy 1 epoch=0 "
                 "end=1; copy 3 epoch=0 end=9",
                 "partitions-offline");
}

TEST(a_dead_broker_names_the_groups_that_it_stops)
{
    found_in("brokers 2; topic t min=1; p 0 replicas=1 isr=1; p 1 replicas=2;"
             "topic __consumer_offsets min=1; p 0 replicas=2; p 1 replicas=1 isr=1;"
             "group a; commit t 1 offset=1; group b state=Stable client=billing-7; commit t 0 offset=1;"
             "group d; commit t 1 offset=1");
    const Finding *finding = findings_find(&findings, "broker-down");
    assert_int_equal(finding->groups.count, 2);
    assert_contains(doc_text(&finding->doc), "Group a has no coordinator.");
    assert_contains(doc_text(&finding->doc), "Group b reads 1 offline partition (client billing-7).");

    found_in("failed groups; topic __consumer_offsets min=1; p 0 replicas=1 isr=1");
    assert_contains(doc_text(&findings_find(&findings, "broker-down")->doc), "Groups may be stopped: ");
}

#define RACKS(fourth)                                                                                        \
    "broker 1 down rack=a; broker 2 down rack=b; broker 3 rack=c; broker 4 " fourth ";"                      \
    "topic t min=1; p 0 replicas=3,1,2 leader=3 isr=3"

TEST(a_rack_is_down_when_all_of_its_several_brokers_are)
{
    assert_found(RACKS("down rack=a"), "broker-down rack-down");
    assert_string_equal(findings.items[1].summary, "rack a down, with all 2 brokers there");
    assert_ids(findings.items[1].brokers, "1,4");
    assert_found(RACKS("rack=a"), "broker-down");
    assert_true(evidence_holds(snapshot, finding_kinds[FINDING_RACK_DOWN].needs));
    assert_found(RACKS("down"), "broker-down");
    assert_false(evidence_holds(snapshot, finding_kinds[FINDING_RACK_DOWN].needs));
}

TEST(groups_are_watched)
{
    assert_found("topic __consumer_offsets; p 0 replicas=1 isr=1",
                 "broker-down partitions-offline coordinator-offline");
    assert_found("brokers 1; topic t; p 0 replicas=1; group billing; commit t 0 offset=5000 end=9000;"
                 "cut t 0 offset=1000 group=billing committed=5000",
                 "group-past-cut");
    assert_summary("group billing read past a truncation point, and can skip 4,000 new records");
    assert_found("failed groups; brokers 1; topic t; p 0 replicas=1; cut t 0 offset=1 group=g committed=5",
                 "group-past-cut");
    assert_summary("group g had read past a truncation point, and cannot be checked now");
}

TEST(a_move_stalls_on_a_dead_target_but_not_on_a_dead_source)
{
    assert_found("brokers 1,2; topic t; p 0 replicas=1,3,2 leader=1 isr=1,2 adding=3 removing=2",
                 "broker-down move-stalled");
    assert_found("brokers 1,3; topic t; p 0 replicas=1,3,2 leader=1 isr=1 adding=3 removing=2",
                 "broker-down");
}

TEST(a_throttle_needs_a_move_behind_it)
{
    const char *throttled = "brokers 2; broker 1 leader.replication.throttled.rate=9;"
                            "topic t leader.replication.throttled.replicas=0:1; p 0 replicas=1,2";
    assert_found(throttled, "orphan-throttle");
    assert_summary("2 throttle configs left with no reassignment");
    assert_found(arena_printf(&arena, "%s leader=1 isr=1 adding=2", throttled), "");
    assert_found(arena_printf(&arena, "%s; failed moves", throttled), "");
    const char *between_batches = "brokers 2; broker 1 leader.replication.throttled.rate=9; debt broker 1 "
                                  "leader.replication.throttled.rate value=9";
    assert_found(between_batches, "orphan-throttle");
    assert_found(arena_printf(&arena, "%s in-use", between_batches), "");
    assert_found("brokers 1; debt broker 4 leader.replication.throttled.rate value=9", "orphan-throttle");
    assert_summary("1 throttle config left on a broker that is down");
}

TEST(settings_that_invite_the_next_outage)
{
    assert_found("brokers 1; topic t min=2; p 0 replicas=1", "rf-below-min-isr");
    assert_found("brokers 1,2; topic t min=2; p 0 replicas=1,2; topic u min=1; p 0 replicas=1",
                 "min-isr-equals-rf");
    assert_int_equal(findings.items[0].topics.count, 1);
    assert_found("brokers 1,2; topic t unclean.leader.election.enable=true; p 0 replicas=1,2",
                 "unclean-election-enabled");
    assert_found("broker 1 rack=a; broker 2 rack=a; topic t; p 0 replicas=1,2", "single-rack");
    assert_found("brokers 2; broker 1 auto.create.topics.enable=true default.replication.factor=1",
                 "auto-create-single-replica");
    assert_found("brokers 1,2; topic t; p 0 replicas=1,2 leader=2 isr=1,2", "leader-imbalance");
}

TEST(details_tell_what_is_at_stake)
{
    given("brokers 2,3; topic t min=2; p 0 replicas=1,2,3 isr=1 for=360; copy 2 epoch=4 end=1000; copy 3 "
          "epoch=4 end=9000;"
          "group billing; commit t 0 offset=9500; quorum leader=7; voter 7; voter 8 silent fetched=9");
    Doc doc = {.arena = &arena};
    describe_partition(&doc, snapshot, snapshot->partitions.items);
    describe_broker(&doc, snapshot, snapshot_broker(snapshot, 1));
    describe_voter(&doc, snapshot, quorum_voter(&snapshot->quorum, 8));
    describe_group(&doc, snapshot, snapshot->groups.items);
    const char *text = doc_text(&doc);
    assert_contains(text, "Offline for 6 min: no reads or writes.");
    assert_contains(text, "3           4    9,000  best");
    assert_contains(text, "2           4    1,000  Kafka's pick");
    assert_contains(text, "loses at least 500 records");
    assert_contains(text, "Group billing has read past");
    assert_contains(text, "needed by 1 offline partition, and its return alone restores 1");
    assert_contains(text, "Not known: connection refused.");
    assert_int_equal(group_lag(snapshot->groups.items), UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_has_a_row),
        cmocka_unit_test(every_row_says_what_it_needs_to_have_been_checked),
        cmocka_unit_test(a_healthy_cluster_has_none),
        cmocka_unit_test(a_dead_broker_comes_before_its_symptoms),
        cmocka_unit_test(a_dead_broker_is_as_severe_as_what_it_explains),
        cmocka_unit_test(it_says_which_broker_to_bring_back_first),
        cmocka_unit_test(pasted_text_only_suggests_a_death),
        cmocka_unit_test(a_lost_quorum_comes_first),
        cmocka_unit_test(a_failed_disk_is_not_lag),
        cmocka_unit_test(a_leader_that_nobody_follows_is_blamed),
        cmocka_unit_test(an_empty_last_leader_is_urgent),
        cmocka_unit_test(a_dead_broker_names_the_groups_that_it_stops),
        cmocka_unit_test(a_rack_is_down_when_all_of_its_several_brokers_are),
        cmocka_unit_test(groups_are_watched),
        cmocka_unit_test(a_move_stalls_on_a_dead_target_but_not_on_a_dead_source),
        cmocka_unit_test(a_throttle_needs_a_move_behind_it),
        cmocka_unit_test(settings_that_invite_the_next_outage),
        cmocka_unit_test(details_tell_what_is_at_stake),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
