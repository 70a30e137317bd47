#include "model/health.h"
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

static const Partition *at(int32_t index)
{
    return snapshot_partition(snapshot, "t", index);
}

TEST(indexing_sorts_and_adds_absent_brokers)
{
    given("brokers 1026,2; topic z; p 2 replicas=2; p 0 replicas=7; p 1 replicas=1026; topic empty;"
          "topic t; p 9 replicas=1; p 4 replicas=2");
    assert_int_equal(snapshot->brokers.count, 4);
    assert_int_equal(snapshot_broker(snapshot, 2)->id, 2);
    assert_int_equal(snapshot_broker(snapshot, 1026)->id, 1026);
    assert_int_equal(snapshot_broker(snapshot, 7)->state, BROKER_DOWN);
    assert_null(snapshot_broker(snapshot, NO_NODE));
    assert_ids(partition_replicas(snapshot_partition(snapshot, "z", 0)), "7");
    assert_string_equal(partition_name(&arena, snapshot, at(4)), "t-4");
    assert_null(at(5));
    assert_null(snapshot_partition(snapshot, "empty", 0));
}

TEST(a_clone_outlives_its_original)
{
    Snapshot *clone =
        snapshot_clone(given("gap hidden; broker 2 rack=b a.b=c; dir /data; topic t;"
                             "p 0 replicas=1,2 isr= elr=1; copy 2 end=5 epoch=1 epochs=1:5;"
                             "group g; commit t 0 offset=3; cut t 0 offset=1 group=g committed=3"));
    snapshot_release(snapshot);
    snapshot = clone;
    assert_string_equal(snapshot->gaps.items[0], "hidden");
    assert_string_equal(config_find(&snapshot_broker(snapshot, 2)->configs, "a.b")->value, "c");
    assert_string_equal(snapshot_broker(snapshot, 2)->log_dirs.items[0].path, "/data");
    assert_ids(partition_detail(at(0))->eligible, "1");
    assert_int_equal(partition_log(at(0), 2)->epochs.items[0].end, 5);
    assert_int_equal(group_offset(snapshot_group(snapshot, "g"), "t", 0)->offset, 3);
    assert_string_equal(snapshot->past.truncations.items[0].groups.items[0].group, "g");
}

TEST(counts_overlap_and_leave_offline_partitions_out)
{
    Counts counts = counts_of(given("brokers 2,3; topic t min=2; p 0 replicas=1,2,3 isr=1;"
                                    "p 1 replicas=1,2,3 leader=2 isr=2; p 2 replicas=1,2,3 leader=2 isr=2,3;"
                                    "p 3 replicas=2,3; p 4 replicas=1,2 leader=1 isr=1,2"));
    assert_memory_equal(&counts, &((Counts){5, 2, 2, 1, 2}), sizeof counts);
    assert_int_equal(partition_in_sync(snapshot, at(0)), 0);

    PartitionList worst = partitions_worst_first(&arena, snapshot, false);
    const Partition *wanted[] = {at(0), at(4), at(1), at(2)};
    assert_int_equal(worst.count, 4);
    assert_memory_equal(worst.items, wanted, sizeof wanted);
    assert_ptr_equal(partitions_worst_first(&arena, snapshot, true).items[4], at(3));
}

TEST(added_replicas_and_observers_are_not_missing)
{
    given("brokers 1,2,3; topic t min=1; p 0 replicas=1,2,3 leader=1 isr=1,2 adding=3;"
          "p 1 replicas=1,2,3 leader=1 isr=1,2 observers=3; p 2 replicas=1,2 leader=1 isr=1 adding=3");
    assert_int_equal(partition_health(snapshot, at(0)), HEALTH_OK);
    assert_int_equal(partition_health(snapshot, at(1)), HEALTH_OK);
    assert_int_equal(partition_health(snapshot, at(2)), HEALTH_UNDER_REPLICATED);
}

TEST(what_is_not_known_is_not_zero)
{
    assert_int_equal(counts_of(given("brokers 1; topic t; p 0 replicas=1")).under_min_isr, UNKNOWN);
    assert_true(view_is_complete(snapshot));
    assert_int_equal(counts_of(given("failed partitions")).offline, UNKNOWN);
    assert_contains(view_gaps(&arena, snapshot).items[0], "timed out");
    assert_false(view_is_complete(given("cluster frozen")));
}

TEST(after_crashes_a_partition_needs_all_of_its_elr)
{
    given("cluster elr; brokers 3; topic t min=2; p 0 replicas=1,2,3 isr= elr=1,2 last=1;"
          "p 1 replicas=2,3 isr= elr=2 last=2; p 2 replicas=1,3 isr= elr= last=1");
    assert_ids(partition_awaits(&arena, snapshot, at(0)), "1,2");
    assert_ids(partition_awaits(&arena, snapshot, at(2)), "none");
    BrokerLoads loads = broker_loads(&arena, snapshot);
    assert_int_equal(loads.items[0].awaited_by, 1);
    assert_int_equal(loads.items[0].restores_offline, 0);
    assert_int_equal(loads.items[1].awaited_by, 2);
    assert_int_equal(loads.items[1].restores_offline, 1);
    assert_ids(brokers_return_order(&arena, &loads), "2,1");
}

TEST(a_coordinators_broker_comes_back_first)
{
    given("topic t; p 0 replicas=1 isr=1; p 1 replicas=1 isr=1; topic __consumer_offsets; p 0 replicas=2 "
          "isr=2");
    BrokerLoads loads = broker_loads(&arena, snapshot);
    assert_ids(brokers_return_order(&arena, &loads), "2,1");
}

TEST(voters_are_judged_by_their_fetches)
{
    static const struct {
        const char *text;
        VoterVerdict verdict;
        QuorumState state;
    } cases[] = {
        {"quorum leader=1; voter 1; voter 2", VOTER_FOLLOWER, QUORUM_HEALTHY},
        {"quorum leader=1; voter 1 silent; voter 2 silent", VOTER_FOLLOWER, QUORUM_HEALTHY},
        {"quorum leader=1; voter 1; voter 2 unasked fetched=30", VOTER_DOWN, QUORUM_DEGRADED},
        {"quorum leader=1; voter 1; voter 2 silent fetched=-1", VOTER_DOWN, QUORUM_DEGRADED},
        {"quorum leader=1; voter 1; voter 2 fetched=30", VOTER_BEHIND, QUORUM_DEGRADED},
        {"quorum leader=1; voter 1; voter 2 lag=90 caught_up=45", VOTER_BEHIND, QUORUM_DEGRADED},
        {"quorum leader=1 epoch=7; voter 1; voter 2 epoch=5", VOTER_BEHIND, QUORUM_DEGRADED},
        {"quorum; voter 1; voter 2 silent", VOTER_DOWN, QUORUM_NO_LEADER},
        {"voter 1 silent; voter 2 silent", VOTER_UNKNOWN, QUORUM_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Quorum *quorum = &given(cases[i].text)->quorum;
        assert_int_equal(voter_verdict(quorum, quorum_voter(quorum, 2)), cases[i].verdict);
        assert_int_equal(quorum_state(snapshot), cases[i].state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indexing_sorts_and_adds_absent_brokers),
        cmocka_unit_test(a_clone_outlives_its_original),
        cmocka_unit_test(counts_overlap_and_leave_offline_partitions_out),
        cmocka_unit_test(added_replicas_and_observers_are_not_missing),
        cmocka_unit_test(what_is_not_known_is_not_zero),
        cmocka_unit_test(after_crashes_a_partition_needs_all_of_its_elr),
        cmocka_unit_test(a_coordinators_broker_comes_back_first),
        cmocka_unit_test(voters_are_judged_by_their_fetches),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
