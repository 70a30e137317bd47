/* The runner from a confirmation to its end: what it sends, when, and what it then says. */
#include "unit.h"

#include "actions/runner/runner.h"
#include "base/clock.h"
#include "base/text.h"
#include "scripted/cluster.h"
#include "support/drafting.h"
#include "support/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* A broker with no config at all counts as unread. */
#define BROKERS "broker 1 broker.rack=a; broker 2 broker.rack=a; broker 3 broker.rack=a;"
#define UNSEATED BROKERS "topic t min=1; p 0 leader=2 replicas=1,2 isr=1,2"
#define ON_1_AND_2 BROKERS "topic t min=1; p 0 replicas=1,2; copy 1 size=1000000000"
#define EVACUATE "evacuate --broker 1"

static Arena arena;
static Settings settings;
static const Plan *plan;
static RunResult result;
static Error error;

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

static int end(void **state __attribute__((unused)))
{
    if (settings.state_dir)
        nftw(settings.state_dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    settings_free(&settings);
    script_end();
    arena_free(&arena);
    return 0;
}

static void begin(const char *cluster, const char *command)
{
    end(NULL);
    settings_init(&settings);
    settings.settle_time = MINUTES(1);
    settings.state_dir = mkdtemp(arena_strdup(&arena, "/tmp/kmedic-test-XXXXXX"));
    script_begin(cluster, arena_printf(&arena, "%s/test-cluster/journal.jsonl", settings.state_dir));
    const Draft *drafted = draft_on(script.truth, command);
    assert_drafted(drafted);
    plan = drafted->plan;
}

static Outcome apply(void)
{
    error = (Error){0};
    bool done = runner_apply(&settings, plan, &(Confirmation){.phrase = plan->confirm}, (RunListener){0},
                             &arena, &result, &error);
    assert_int_equal(done, result.outcome == OUTCOME_DONE);
    return result.outcome;
}

/* Returns how many plans it took up. */
static size_t resume(void)
{
    RunResults results = {0};
    error = (Error){0};
    runner_resume(&settings, (RunListener){0}, &arena, &results, &error);
    if (results.count)
        result = results.items[0];
    return results.count;
}

static const char *sent(void)
{
    Buf text = {0};
    FOR_EACH (const SentChange, change, script.sent)
        buf_printf(&text, "%s%s", text.length ? "; " : "", change->text);
    return text.length ? buf_finish(&text, &arena) : "";
}

static int64_t time_between(size_t first, size_t second)
{
    assert_true(second < script.sent.count);
    return script.sent.items[second].at - script.sent.items[first].at;
}

TEST(an_election_is_sent_once_and_verified)
{
    begin(UNSEATED, "elect-preferred");
    assert_int_equal(apply(), OUTCOME_DONE);
    assert_string_equal(sent(), "elect t-0");
    assert_string_equal(script_state(), "t-0 1 of 1,2");

    assert_int_equal(resume(), 0);
    assert_int_equal(apply(), OUTCOME_UNCHANGED);
    assert_contains(error.message, "already applied");
    assert_int_equal(script.sent.count, 1);
}

TEST(a_stale_plan_sends_nothing)
{
    begin(UNSEATED "; p 1 leader=2 replicas=1,2 isr=1,2", "elect-preferred");
    snapshot_set_replicas(script.truth, snapshot_partition(script.truth, "t", 1), IDS(3, 2), IDS(2));
    assert_int_equal(apply(), OUTCOME_UNCHANGED);
    assert_int_equal(error.status, STATUS_REFUSED);
    assert_string_equal(sent(), "");
    assert_int_equal(resume(), 0);
}

TEST(a_request_with_no_reply_is_not_repeated_while_it_may_still_apply)
{
    begin(UNSEATED, "elect-preferred");
    script.mishaps[0] = MISHAP_LATE;
    assert_int_equal(apply(), OUTCOME_DONE);
    assert_string_equal(sent(), "elect t-0");

    begin(UNSEATED, "elect-preferred");
    script.mishaps[0] = MISHAP_LOST;
    assert_int_equal(apply(), OUTCOME_DONE);
    assert_true(time_between(0, 1) >= settings.settle_time);
}

TEST(resume_waits_out_what_a_killed_runner_may_have_sent)
{
    begin(UNSEATED, "elect-preferred");
    script.mishaps[0] = MISHAP_KILL_BEFORE;
    apply();
    assert_true(script_killed());
    script.now = script.sent.items[0].at + SECONDS(1);
    assert_int_equal(resume(), 1);
    assert_int_equal(result.outcome, OUTCOME_DONE);
    assert_true(time_between(0, 1) >= settings.settle_time);
}

TEST(an_acceptance_is_not_taken_for_the_effect)
{
    begin(UNSEATED, "elect-preferred");
    for (size_t i = 0; i < COUNT_OF(script.mishaps); i++)
        script.mishaps[i] = MISHAP_NO_EFFECT;
    assert_int_equal(apply(), OUTCOME_UNKNOWN);
    assert_string_equal(sent(), "elect t-0; elect t-0; elect t-0");
}

TEST(a_denial_is_not_retried_and_the_confirmation_lapses)
{
    for (int lapsed = 0; lapsed <= 1; lapsed++) {
        begin(UNSEATED, "elect-preferred");
        script.mishaps[0] = MISHAP_DENIED;
        assert_int_equal(apply(), OUTCOME_UNCHANGED);
        assert_int_equal(script.sent.count, 1);

        script_wait(lapsed ? MINUTES(11) : MINUTES(9));
        resume();
        assert_string_equal(script_state(), lapsed ? "t-0 2 of 1,2" : "t-0 1 of 1,2");
    }
}

TEST(a_silent_cluster_is_outlasted_for_a_while_and_then_the_outcome_is_unknown)
{
    begin(UNSEATED, "elect-preferred");
    script.mishaps[0] = MISHAP_SILENCE;
    assert_int_equal(apply(), OUTCOME_UNKNOWN);
    assert_int_equal(error.status, STATUS_UNKNOWN);
    assert_in_range(script.now - script.sent.items[0].at, 2 * settings.settle_time, 3 * settings.settle_time);

    script.silent = false;
    assert_int_equal(resume(), 1);
    assert_int_equal(result.outcome, OUTCOME_DONE);
    assert_int_equal(script.sent.count, 1);
}

static void reorder_after_an_hour(void)
{
    if (script.now > FIXTURE_NOW + HOURS(1))
        snapshot_set_replicas(script.truth, snapshot_partition(script.truth, "t", 0), IDS(2, 1), IDS(1, 2));
}

TEST(a_runner_that_was_suspended_reads_the_cluster_again_before_it_sends)
{
    begin(UNSEATED, "elect-preferred");
    script.routing_time = HOURS(2);
    script.each_scan = reorder_after_an_hour;
    assert_int_equal(apply(), OUTCOME_UNCHANGED);
    assert_string_equal(sent(), "");
}

TEST(many_partitions_go_in_batches_that_kafka_survives)
{
    Buf cluster = {0};
    buf_puts(&cluster, BROKERS "topic t min=1");
    for (int index = 0; index < 2100; index++)
        buf_printf(&cluster, "; p %d leader=2 replicas=1,2 isr=1,2", index);
    Arena own = {0};
    begin(buf_finish(&cluster, &own), "elect-preferred");
    arena_free(&own);
    assert_int_equal(apply(), OUTCOME_DONE);
    assert_string_equal(sent(), "elect t-0; elect t-1000; elect t-2000");
}

static void expect_throttles_while_copying(void)
{
    if (partition_is_reassigning(snapshot_partition(script.truth, "t", 0))) {
        assert_contains(script_state(), "t-0 1 of 1,2,3");
        assert_contains(script_state(), "t follower.replication.throttled.replicas=0:3");
        assert_contains(script_state(), "1 leader.replication.throttled.rate=50000000");
        assert_contains(script_state(), "3 follower.replication.throttled.rate=50000000");
    }
}

TEST(a_reassignment_is_throttled_for_as_long_as_it_copies)
{
    begin(ON_1_AND_2, EVACUATE);
    script.copy_time = HOURS(1);
    script.each_scan = expect_throttles_while_copying;
    assert_int_equal(apply(), OUTCOME_DONE);
    assert_true(script.now >= FIXTURE_NOW + HOURS(1));
    assert_string_equal(script_state(), "t-0 3 of 3,2");
}

static void lose_broker_2_as_the_copy_ends(void)
{
    const Partition *partition = snapshot_partition(script.truth, "t", 0);
    if (partition->isr_count == 3)
        snapshot_set_replicas(script.truth, partition, IDS(1, 2, 3), IDS(1, 3));
}

TEST(an_old_replica_is_kept_while_one_that_stays_is_out_of_sync)
{
    begin(ON_1_AND_2, EVACUATE);
    script.each_scan = lose_broker_2_as_the_copy_ends;
    assert_int_equal(apply(), OUTCOME_PARTIAL);
    assert_string_equal(script_state(), "t-0 1 of 1,2,3");
}

/* Whatever meets whichever request, the outcome is true, and `resume` reaches the state of a run with no
 * fault. */
static void suffer_every_mishap(const char *cluster, const char *command)
{
    Arena own = {0};
    begin(cluster, command);
    const char *before = arena_strdup(&own, script_state());
    assert_int_equal(apply(), OUTCOME_DONE);
    const char *after = arena_strdup(&own, script_state());
    assert_string_not_equal(before, after);

    for (size_t request = 0, requests = script.sent.count; request < requests; request++) {
        for (Mishap mishap = MISHAP_NONE + 1; mishap < MISHAP_COUNT; mishap++) {
            begin(cluster, command);
            script.mishaps[request] = mishap;
            Outcome outcome = apply();
            bool killed = script_killed();
            if (!killed && (outcome == OUTCOME_DONE || outcome == OUTCOME_UNCHANGED)) {
                script_wait(2 * LATENESS);
                assert_string_equal(script_state(), outcome == OUTCOME_DONE ? after : before);
            }
            /* A reassignment that was accepted and is gone was cancelled by somebody, and is left so. */
            if (mishap == MISHAP_NO_EFFECT)
                continue;
            script.silent = false;
            resume();
            script_wait(2 * LATENESS);
            if (!text_equal(script_state(), after))
                fail_msg("mishap %d at request %zu left %s; sent: %s; %s", mishap, request, script_state(),
                         sent(), result.text);
        }
    }
    arena_free(&own);
}

TEST(every_mishap_of_an_election)
{
    suffer_every_mishap(UNSEATED, "elect-preferred");
}

TEST(every_mishap_of_a_reassignment)
{
    suffer_every_mishap(ON_1_AND_2, EVACUATE);
}

TEST(every_mishap_of_a_config_change)
{
    suffer_every_mishap(BROKERS "topic t min=2; p 0 leader=1 replicas=1,4 isr=1",
                        "set-min-isr --topic t --value 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_election_is_sent_once_and_verified),
        cmocka_unit_test(a_stale_plan_sends_nothing),
        cmocka_unit_test(a_request_with_no_reply_is_not_repeated_while_it_may_still_apply),
        cmocka_unit_test(resume_waits_out_what_a_killed_runner_may_have_sent),
        cmocka_unit_test(an_acceptance_is_not_taken_for_the_effect),
        cmocka_unit_test(a_denial_is_not_retried_and_the_confirmation_lapses),
        cmocka_unit_test(a_silent_cluster_is_outlasted_for_a_while_and_then_the_outcome_is_unknown),
        cmocka_unit_test(a_runner_that_was_suspended_reads_the_cluster_again_before_it_sends),
        cmocka_unit_test(many_partitions_go_in_batches_that_kafka_survives),
        cmocka_unit_test(a_reassignment_is_throttled_for_as_long_as_it_copies),
        cmocka_unit_test(an_old_replica_is_kept_while_one_that_stays_is_out_of_sync),
        cmocka_unit_test(every_mishap_of_an_election),
        cmocka_unit_test(every_mishap_of_a_reassignment),
        cmocka_unit_test(every_mishap_of_a_config_change),
    };
    return cmocka_run_group_tests(tests, NULL, end);
}
