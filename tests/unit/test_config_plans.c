#include "findings/findings.h"
#include "model/min_isr.h"
#include "support/drafting.h"
#include "support/fixture.h"
#include "unit.h"

#define ORDERS(min) "topic orders min=" #min " min.insync.replicas=" #min ";"
#define SET "set-min-isr --topic orders --value "
#define OWED "debt topic orders min.insync.replicas "
#define RATE "leader.replication.throttled.rate"
#define REPLICAS "leader.replication.throttled.replicas"

TEST(lowering_min_isr_says_what_it_gives_up_and_gains)
{
    const Draft *result = draft("brokers 2;" ORDERS(2) "p 0 replicas=2,1 leader=2 isr=2", SET "1");
    assert_drafted(result);
    assert_true(result->plan->configs.items[0].needs_revert);
    assert_string_equal(result->plan->configs.items[0].before, "2");
    assert_string_equal(result->plan->confirm, "lower min isr of orders to 1");
    assert_contains(result->text, "one replica, not 2");
    assert_contains(result->text, "writes through on orders-0");
    assert_contains(result->text, "--add-config min.insync.replicas=1");
    assert_contains(draft("brokers 1,2;" ORDERS(2) "p 0 replicas=2,1", SET "1")->text, "No write that fails");
}

TEST(raising_min_isr_names_the_writes_that_it_blocks)
{
    const char *cluster = "brokers 2,3;" ORDERS(1) "p 0 replicas=2,1 leader=2 isr=2; p 1 replicas=2,3";
    const Draft *result = draft(cluster, SET "2");
    assert_drafted(result);
    assert_false(result->plan->configs.items[0].needs_revert);
    assert_contains(result->text, "at once on orders-0");
    assert_contains(result->text, "one more replica will block acks=all writes on orders-1");
    assert_fails(draft(cluster, SET "3"), STATUS_REFUSED, "set-replication");
    assert_true(plan_is_empty(draft(cluster, SET "1")->plan));
}

TEST(an_inherited_min_isr_is_changed_from_that_of_the_leader)
{
    Snapshot *snapshot =
        fixture("broker 1 min.insync.replicas=1; broker 2 min.insync.replicas=3; broker 3 down;"
                "topic orders min=3; p 0 replicas=1,2,3 leader=1 isr=1");
    snapshot->topics.items[0].min_isr_source = CONFIG_FILE;
    min_isr_settle(snapshot);
    assert_contains(draft_on(snapshot, SET "2")->text, "blocks acks=all writes at once on orders-0");
    assert_contains(draft_on(snapshot, SET "3")->text, "blocks acks=all writes at once on orders-0");
    snapshot_release(snapshot);
}

TEST(an_unknown_min_isr_is_not_changed)
{
    assert_fails(draft("brokers 1; topic orders; p 0 replicas=1", SET "1"), STATUS_REFUSED, "not known");
}

TEST(an_elr_that_is_needed_or_unread_is_kept)
{
    assert_fails(draft("cluster elr; brokers 3;" ORDERS(2) "p 0 replicas=1,2 isr= elr=1,2", SET "1"),
                 STATUS_REFUSED, "its ELR: 1,2");
    assert_fails(draft("cluster elr; brokers 3;" ORDERS(2) "p 0 replicas=1,2 isr=", SET "1"), STATUS_REFUSED,
                 "could not be read");
    assert_contains(draft("brokers 3;" ORDERS(2) "p 0 replicas=1,2 isr=1", SET "1")->text,
                    "gives no leader to orders-0");
}

TEST(raising_it_part_of_the_way_is_still_owed)
{
    const char *cluster = "brokers 1,2,3;" ORDERS(1) "p 0 replicas=1,2,3;" OWED "value=1 earlier=3";
    assert_true(draft(cluster, SET "2")->plan->configs.items[0].needs_revert);
    assert_false(draft(cluster, SET "3")->plan->configs.items[0].needs_revert);
}

static bool finds_a_revert(const char *cluster)
{
    Snapshot *snapshot = fixture(cluster);
    FindingList findings = findings_of(snapshot, &snapshot->arena);
    bool found = findings_find(&findings, "min-isr-lowered") != NULL;
    snapshot_release(snapshot);
    return found;
}

TEST(a_lowered_min_isr_is_a_finding_until_it_is_back_by_any_means)
{
    assert_true(finds_a_revert("brokers 1;" ORDERS(1) OWED "value=1 earlier=2"));
    assert_true(finds_a_revert("brokers 1;" ORDERS(1) OWED "value=1"));
    assert_true(finds_a_revert("broker 1 min.insync.replicas=3;" ORDERS(2) OWED "value=1"));
    assert_false(finds_a_revert("brokers 1;" ORDERS(2) OWED "value=1 earlier=2"));
    assert_false(finds_a_revert("brokers 1;" ORDERS(2) OWED "value=1"));
    assert_false(finds_a_revert("brokers 1;" OWED "value=1 earlier=2"));
}

TEST(only_throttles_with_no_move_are_cleared)
{
    const Draft *result = draft("broker 1 " RATE "=5; broker 2 " RATE "=5; broker 3; broker 4 down;"
                                "topic busy " REPLICAS "=0:2; p 0 replicas=2,3 leader=2 isr=2 adding=3;"
                                "topic idle " REPLICAS "=0:1; p 0 replicas=1;"
                                "debt broker 4 " RATE " value=7",
                                "clear-throttles");
    assert_drafted(result);
    assert_int_equal(result->plan->configs.count, 2);
    assert_string_equal(result->plan->configs.items[0].name, "idle");
    assert_string_equal(result->plan->configs.items[1].name, "1");
    assert_contains(result->text, "Broker 4 is down, and still holds " RATE "=7");
    assert_contains(result->text, "keep their throttles: busy-0");
}

TEST(what_was_not_read_is_not_called_clear)
{
    assert_fails(draft("unknown moves; broker 1 " RATE "=5", "clear-throttles"), STATUS_REFUSED,
                 "reassignments");
    Snapshot *snapshot = fixture("brokers 1");
    assert_contains(draft_on(snapshot, "clear-throttles")->text, "nothing to change");
    snapshot->parts[PART_BROKER_CONFIGS].error = "not authorised";
    assert_fails(draft_on(snapshot, "clear-throttles"), STATUS_REFUSED, "not authorised");
    snapshot_release(snapshot);
}

TEST(undo_needs_a_journal)
{
    assert_fails(draft("brokers 1", "undo --id abc"), STATUS_REFUSED, "journal");
}

TEST(one_plan_lowers_many_topics_and_leaves_out_one_that_it_would_harm)
{
    const char *cluster = "cluster elr; brokers 2; topic a min=2; p 0 leader=2 replicas=1,2 isr=2;"
                          "topic b min=3; p 0 leader=2 replicas=1,2,3 isr=2;"
                          "topic c min=2; p 0 replicas=1,3 isr= elr=1";
    const Draft *result = draft(cluster, "set-min-isr --only b/a/c/a --value 1");
    assert_drafted(result);
    assert_string_equal(result->plan->confirm, "lower min isr of 2 topics to 1");
    FOR_EACH (const PlanConfig, config, result->plan->configs)
        assert_true(config->needs_revert);
    assert_contains(result->text, "writes through on a-0 and 1 more partition");
    assert_contains(result->text, "Topic c is left out: c-0 is offline");
    assert_fails(draft(cluster, "set-min-isr --only c --value 1"), STATUS_REFUSED, "c-0 is offline");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lowering_min_isr_says_what_it_gives_up_and_gains),
        cmocka_unit_test(raising_min_isr_names_the_writes_that_it_blocks),
        cmocka_unit_test(an_inherited_min_isr_is_changed_from_that_of_the_leader),
        cmocka_unit_test(an_unknown_min_isr_is_not_changed),
        cmocka_unit_test(an_elr_that_is_needed_or_unread_is_kept),
        cmocka_unit_test(raising_it_part_of_the_way_is_still_owed),
        cmocka_unit_test(a_lowered_min_isr_is_a_finding_until_it_is_back_by_any_means),
        cmocka_unit_test(only_throttles_with_no_move_are_cleared),
        cmocka_unit_test(what_was_not_read_is_not_called_clear),
        cmocka_unit_test(undo_needs_a_journal),
        cmocka_unit_test(one_plan_lowers_many_topics_and_leaves_out_one_that_it_would_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
