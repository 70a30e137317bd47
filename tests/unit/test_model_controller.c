/* What was seen on real brokers, and what a snapshot can and cannot show. The random comparison with a real
 * controller is in tests/e2e/test_controller_model.py. */
#include "model/controller.h"
#include "support/fixture.h"
#include "unit.h"

static Arena arena;
static Snapshot *snapshot;
static ObservedState seen;
static Transition now;

static const ControllerVersion EVERY_KIND[] = {CONTROLLER_ZOOKEEPER, CONTROLLER_KRAFT_3_9,
                                               CONTROLLER_KRAFT_4_3};

static int clean_up(void **state __attribute__((unused)))
{
    snapshot_release(snapshot);
    arena_free(&arena);
    return 0;
}

/* Starts from the snapshot's last partition. */
static void given(const char *text)
{
    snapshot_release(snapshot);
    snapshot = fixture(text);
    seen = controller_observe(&arena, snapshot, &snapshot->partitions.items[snapshot->partitions.count - 1]);
    now = (Transition){.state = seen.state};
}

static void given_on(ControllerVersion version, const char *text)
{
    given(text);
    now.state.version = version;
}

static void play(ControllerEvent event)
{
    now = controller_step(&arena, &now.state, event);
}

static void on(ControllerEventKind kind, int32_t broker)
{
    play((ControllerEvent){.kind = kind, .broker = broker});
}

static void ask(ControllerEventKind kind, int32_t value)
{
    play((ControllerEvent){.kind = kind, .broker = NO_NODE, .value = value});
}

static void reassign(IdList target, IdList fenced)
{
    play((ControllerEvent){
        .kind = EVENT_REASSIGN, .broker = NO_NODE, .target = target, .target_fenced = fenced});
}

static void start(ControllerEventKind registration, int32_t broker)
{
    on(registration, broker);
    if (registration == EVENT_REGISTER_NEW_DISK)
        on(EVENT_REPORT_DISK, broker);
    on(EVENT_UNFENCE, broker);
}

#define NONE ((IdList){0})
#define assert_offline() assert_int_equal(now.state.leader, NO_NODE)
#define assert_elected(broker, by)                                                                           \
    do {                                                                                                     \
        assert_int_equal(now.state.leader, broker);                                                          \
        assert_int_equal(now.rule, by);                                                                      \
    } while (0)

/* Broker 3 fell behind first, then 2 and 1 were lost under min ISR. */
#define ELR_OUTAGE "cluster elr; brokers 3,4; topic t min=2; p 0 replicas=1,2,3 isr= elr=1,2 last=1"

TEST(the_last_in_sync_stays_in_the_isr_or_goes_to_the_elr)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 1,2,3; topic t min=2; p 0 replicas=3,2,1");
        on(EVENT_FENCE, 3);
        assert_elected(2, ELECTED_FROM_ISR);
        on(EVENT_FENCE, 1);
        assert_elected(2, ELECTED_NOBODY);
        on(EVENT_FENCE, 2);
        assert_offline();
        assert_ids(now.state.isr, "2");
        assert_ids(now.state.elr, "none");
    }
    given("cluster elr; brokers 1,2,3; topic t min=2; p 0 replicas=3,2,1");
    on(EVENT_FENCE, 3);
    on(EVENT_FENCE, 1);
    on(EVENT_FENCE, 2);
    assert_ids(now.state.isr, "none");
    assert_ids(now.state.elr, "1,2");
    assert_int_equal(now.state.last_leader, 2);
}

TEST(a_reorder_steers_an_unclean_election_and_elects_nobody)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 2,3; topic t; p 0 replicas=1,2,3 isr=1");
        reassign(IDS(3, 1, 2), IDS(1));
        assert_false(now.refused);
        assert_offline();
        ask(EVENT_ELECT_UNCLEAN, 0);
        assert_elected(3, ELECTED_UNCLEANLY);
        assert_ids(now.state.isr, "3");
        reassign(IDS(1, 2, 3), IDS(1));
        assert_elected(3, ELECTED_NOBODY);
        assert_ids(now.state.replicas, "1,2,3");
    }
}

TEST(a_new_empty_replica_can_win_an_unclean_election)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 2,4; topic t; p 0 replicas=1,2 isr=1");
        reassign(IDS(4, 2), NONE);
        assert_offline();
        ask(EVENT_ELECT_UNCLEAN, 0);
        assert_elected(4, ELECTED_UNCLEANLY);
        /* The election does not end the reassignment. */
        assert_ids(now.state.replicas, "4,2,1");
    }
}

TEST(one_cleanly_stopped_member_of_the_elr_is_enough)
{
    given(ELR_OUTAGE);
    start(EVENT_REGISTER_CLEAN, 2);
    assert_elected(2, ELECTED_FROM_ELR);
    assert_ids(now.state.isr, "2");
    assert_ids(now.state.elr, "1");
    assert_int_equal(now.state.last_leader, NO_NODE);
}

TEST(after_crashes_every_member_of_the_elr_must_return)
{
    given(ELR_OUTAGE);
    start(EVENT_REGISTER_CRASHED, 2);
    assert_offline();
    assert_ids(now.state.elr, "1");
    start(EVENT_REGISTER_CRASHED, 1);
    assert_elected(1, ELECTED_LAST_LEADER);
}

TEST(an_empty_last_leader_wins_when_the_intact_member_registers)
{
    given(ELR_OUTAGE);
    start(EVENT_REGISTER_NEW_DISK, 1);
    assert_offline();
    Transition trap = now;
    on(EVENT_REGISTER_CRASHED, 2);
    assert_elected(1, ELECTED_LAST_LEADER);

    now = trap;
    on(EVENT_FENCE, 1);
    start(EVENT_REGISTER_CRASHED, 2);
    assert_offline();
    ask(EVENT_ELECT_UNCLEAN, 0);
    assert_elected(2, ELECTED_UNCLEANLY);
}

TEST(steering_works_while_a_member_of_the_elr_is_dead)
{
    given("cluster elr; brokers 1,3; topic t min=2; p 0 replicas=1,2,3 isr= elr=2 last=1");
    reassign(IDS(3, 1, 2), IDS(2));
    assert_offline();
    ask(EVENT_ELECT_UNCLEAN, 0);
    assert_elected(3, ELECTED_UNCLEANLY);
    assert_ids(now.state.elr, "none");
}

TEST(a_late_report_leaves_the_last_leader_to_the_next_change)
{
    const char *outage = "cluster elr; brokers 2,3; topic t min=1; p 0 replicas=1,2,3 isr= elr=1 last=1";
    given(outage);
    start(EVENT_REGISTER_NEW_DISK, 1);
    assert_elected(1, ELECTED_LAST_LEADER);

    const ControllerEvent changes[] = {
        {.kind = EVENT_REASSIGN, .target = IDS(3, 2, 1)},
        {.kind = EVENT_ELECT_UNCLEAN},
        {.kind = EVENT_ELECT_PREFERRED},
        {.kind = EVENT_UNFENCE, .broker = 9},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        given(outage);
        on(EVENT_REGISTER_NEW_DISK, 1);
        on(EVENT_UNFENCE, 1);
        assert_false(controller_can_elect(&now.state, 1));
        on(EVENT_REPORT_DISK, 1);
        assert_offline();
        play(changes[i]);
        assert_elected(1, ELECTED_LAST_LEADER);
    }
}

TEST(before_4_3_a_reported_disk_wipes_the_elr)
{
    given_on(CONTROLLER_KRAFT_4_0, ELR_OUTAGE);
    start(EVENT_REGISTER_NEW_DISK, 1);
    assert_elected(1, ELECTED_LAST_LEADER);
}

TEST(without_an_elr_the_last_in_sync_wins_even_with_a_new_disk)
{
    for (ControllerVersion version = CONTROLLER_ZOOKEEPER; version <= CONTROLLER_KRAFT_4_3; version++) {
        given_on(version, "brokers 2; topic t; p 0 replicas=1,2 isr=1");
        on(EVENT_REGISTER_NEW_DISK, 1);
        assert_int_equal(now.state.unreported.count, version >= CONTROLLER_KRAFT_3_7);
        on(EVENT_REPORT_DISK, 1);
        on(EVENT_UNFENCE, 1);
        assert_elected(1, ELECTED_FROM_ISR);
    }
}

TEST(a_failed_directory_cannot_lead_until_its_broker_starts_again)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 1; topic t; p 0 replicas=1,2 leader=1 isr=1");
        on(EVENT_FAIL_DIRECTORY, 1);
        ask(EVENT_ELECT_UNCLEAN, 0);
        assert_offline();
        on(EVENT_FENCE, 1);
        start(EVENT_REGISTER_CLEAN, 1);
        assert_elected(1, ELECTED_FROM_ISR);
    }
}

TEST(a_change_of_min_isr_wipes_the_elr_and_the_last_leader)
{
    given(ELR_OUTAGE);
    ask(EVENT_SET_MIN_ISR, 1);
    start(EVENT_REGISTER_CLEAN, 1);
    start(EVENT_REGISTER_CLEAN, 2);
    assert_offline();
    assert_ids(now.state.elr, "none");
}

TEST(min_isr_is_capped_by_the_replicas_of_partition_0)
{
    given("cluster elr; brokers 1,2; topic t min=2; p 0 replicas=1; p 1 replicas=1,2");
    on(EVENT_FENCE, 2);
    assert_ids(now.state.elr, "none");
    given("cluster elr; brokers 1,2; topic t min=2; p 0 replicas=1,2");
    on(EVENT_FENCE, 2);
    assert_ids(now.state.elr, "2");
}

TEST(each_controller_has_its_own_moment_for_the_unclean_setting)
{
    const char *offline = "brokers 2; topic t; p 0 replicas=1,2 isr=1";
    given_on(CONTROLLER_ZOOKEEPER, offline);
    ask(EVENT_SET_UNCLEAN, true);
    assert_elected(2, ELECTED_UNCLEANLY);

    for (ControllerVersion version = CONTROLLER_KRAFT_3_0; version <= CONTROLLER_KRAFT_4_3; version++) {
        given_on(version, offline);
        ask(EVENT_PERIODIC_UNCLEAN, 0);
        ask(EVENT_SET_UNCLEAN, true);
        assert_offline();
        ask(EVENT_PERIODIC_UNCLEAN, 0);
        assert_int_equal(now.state.leader, version >= CONTROLLER_KRAFT_3_9 ? 2 : NO_NODE);
    }
}

TEST(a_cancel_does_not_restore_the_order)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 1,2,3,4; topic t; p 0 replicas=1,2,3");
        ask(EVENT_CANCEL, 0);
        assert_true(now.refused);
        reassign(IDS(4, 3, 2), NONE);
        ask(EVENT_CANCEL, 0);
        assert_false(now.refused);
        assert_ids(now.state.replicas, "3,2,1");
    }
}

TEST(only_kraft_guards_a_cancel_that_drops_the_last_in_sync)
{
    const char *moving = "brokers 2,4; topic t; p 0 replicas=4,2,1 leader=4 isr=4 adding=4 removing=1";
    given(moving);
    ask(EVENT_CANCEL, 0);
    assert_true(now.refused);
    assert_ids(now.state.replicas, "4,2,1");
    ask(EVENT_SET_UNCLEAN, true);
    ask(EVENT_CANCEL, 0);
    assert_elected(2, ELECTED_UNCLEANLY);

    given_on(CONTROLLER_ZOOKEEPER, moving);
    ask(EVENT_CANCEL, 0);
    assert_ids(now.state.replicas, "2,1");
    assert_offline();
}

TEST(a_target_that_keeps_a_dead_broker_ends_on_some_versions)
{
    for (ControllerVersion version = CONTROLLER_ZOOKEEPER; version <= CONTROLLER_KRAFT_4_3; version++) {
        bool ends = version == CONTROLLER_KRAFT_3_0 || version == CONTROLLER_KRAFT_3_7 ||
                    version == CONTROLLER_KRAFT_4_3;
        given_on(version, "brokers 2,3,4; topic t; p 0 replicas=1,2,3 leader=2 isr=2,3");
        reassign(IDS(1, 4, 3), IDS(1));
        on(EVENT_EXPAND_ISR, 4);
        assert_ids(now.state.replicas, ends ? "1,4,3" : "1,4,3,2");
        assert_int_equal(now.state.leader, ends ? 4 : 2);
    }
}

TEST(a_dead_broker_is_added_only_by_kraft_and_never_joins)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 1,2; topic t; p 0 replicas=1,2");
        reassign(IDS(1, 5), IDS(5));
        assert_int_equal(now.refused, EVERY_KIND[i] == CONTROLLER_ZOOKEEPER);
        on(EVENT_EXPAND_ISR, 5);
        assert_true(now.refused);
        assert_ids(now.state.isr, "1,2");
    }
}

TEST(a_removed_member_of_the_elr_cannot_be_added_to_lead)
{
    given("cluster elr; brokers 3; topic t min=2; p 0 replicas=1,2 isr= elr=1,3 last=1");
    reassign(IDS(3, 1, 2), IDS(1, 2));
    assert_true(now.refused);
    assert_offline();
}

TEST(bad_requests_are_refused)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 1,2; topic t; p 0 replicas=1,2");
        reassign(NONE, NONE);
        assert_true(now.refused);
        reassign(IDS(2, 2), NONE);
        assert_true(now.refused);
        on(EVENT_SHRINK_ISR, 1);
        assert_true(now.refused);
        assert_ids(now.state.isr, "1,2");
    }
}

TEST(a_preferred_election_needs_the_first_replica_in_sync)
{
    for (size_t i = 0; i < COUNT_OF(EVERY_KIND); i++) {
        given_on(EVERY_KIND[i], "brokers 1,2,3; topic t; p 0 replicas=1,2,3 leader=3 isr=2,3");
        ask(EVENT_ELECT_PREFERRED, 0);
        assert_elected(3, ELECTED_NOBODY);
        on(EVENT_EXPAND_ISR, 1);
        ask(EVENT_ELECT_PREFERRED, 0);
        assert_elected(1, ELECTED_FROM_ISR);
    }
}

TEST(a_snapshot_gives_the_state)
{
    given("cluster elr; brokers 2,3; topic t min=2 unclean.leader.election.enable=true;"
          "p 0 replicas=1,2,3 isr= elr=1 last=1 offline=1,2");
    assert_int_equal(seen.assumed, 0);
    assert_int_equal(seen.oldest, CONTROLLER_KRAFT_4_0);
    assert_true(seen.state.keeps_elr && seen.state.unclean_enabled);
    assert_ids(seen.state.fenced, "1");
    assert_ids(seen.state.failed, "2");
    assert_int_equal(seen.state.last_leader, 1);

    given("cluster zookeeper; brokers 1; topic t min=1; p 0 replicas=1");
    assert_int_equal(seen.state.version, CONTROLLER_ZOOKEEPER);
    assert_int_equal(seen.oldest, CONTROLLER_ZOOKEEPER);
}

TEST(what_a_snapshot_lacks_is_named)
{
    const struct {
        const char *text;
        Assumed assumed;
    } cases[] = {
        {"brokers 1; topic t; p 0 replicas=1", ASSUMED_MIN_ISR},
        {"cluster elr; brokers 1; topic t min=2; p 0 replicas=1,2 leader=1 isr=1", ASSUMED_ELR},
        {"cluster elr; brokers 1,2; topic t min=2; p 0 replicas=1,2,3 leader=1 isr=1,2", 0},
        {"cluster frozen; brokers 1; topic t min=1; p 0 replicas=1", ASSUMED_CURRENT},
        {"broker 1 unknown; topic t min=1; p 0 replicas=1", ASSUMED_BROKERS},
        {"unknown moves; brokers 1; topic t min=1; p 0 replicas=1", ASSUMED_REASSIGNMENT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        given(cases[i].text);
        assert_int_equal(seen.assumed, cases[i].assumed);
    }

    given("brokers 1; topic t min=1; p 0 replicas=1");
    snapshot->mode = MODE_UNKNOWN;
    snapshot->topics.items[0].configs_known = false;
    seen = controller_observe(&arena, snapshot, snapshot->partitions.items);
    assert_int_equal(seen.assumed, ASSUMED_MODE | ASSUMED_UNCLEAN);
    assert_int_equal(seen.oldest, CONTROLLER_ZOOKEEPER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_in_sync_stays_in_the_isr_or_goes_to_the_elr),
        cmocka_unit_test(a_reorder_steers_an_unclean_election_and_elects_nobody),
        cmocka_unit_test(a_new_empty_replica_can_win_an_unclean_election),
        cmocka_unit_test(one_cleanly_stopped_member_of_the_elr_is_enough),
        cmocka_unit_test(after_crashes_every_member_of_the_elr_must_return),
        cmocka_unit_test(an_empty_last_leader_wins_when_the_intact_member_registers),
        cmocka_unit_test(steering_works_while_a_member_of_the_elr_is_dead),
        cmocka_unit_test(a_late_report_leaves_the_last_leader_to_the_next_change),
        cmocka_unit_test(before_4_3_a_reported_disk_wipes_the_elr),
        cmocka_unit_test(without_an_elr_the_last_in_sync_wins_even_with_a_new_disk),
        cmocka_unit_test(a_failed_directory_cannot_lead_until_its_broker_starts_again),
        cmocka_unit_test(a_change_of_min_isr_wipes_the_elr_and_the_last_leader),
        cmocka_unit_test(min_isr_is_capped_by_the_replicas_of_partition_0),
        cmocka_unit_test(each_controller_has_its_own_moment_for_the_unclean_setting),
        cmocka_unit_test(a_cancel_does_not_restore_the_order),
        cmocka_unit_test(only_kraft_guards_a_cancel_that_drops_the_last_in_sync),
        cmocka_unit_test(a_target_that_keeps_a_dead_broker_ends_on_some_versions),
        cmocka_unit_test(a_dead_broker_is_added_only_by_kraft_and_never_joins),
        cmocka_unit_test(a_removed_member_of_the_elr_cannot_be_added_to_lead),
        cmocka_unit_test(bad_requests_are_refused),
        cmocka_unit_test(a_preferred_election_needs_the_first_replica_in_sync),
        cmocka_unit_test(a_snapshot_gives_the_state),
        cmocka_unit_test(what_a_snapshot_lacks_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
