/* Whose a throttle rate is, going by the cluster alone. */
#include "actions/executors/found_rates.h"
#include "model/throttles.h"
#include "support/fixture.h"
#include "unit.h"

#define LIST_OF "follower.replication.throttled.replicas="
#define OURS "brokers 1,2; topic ours " LIST_OF "*; p 0 replicas=1,2 leader=1 isr=1 adding=2;"
#define MOVING "p 0 replicas=1,2 leader=1 isr=1 adding=2"
#define THEIRS_RUNNING OURS "topic theirs " LIST_OF "0:2;" MOVING
#define THEIRS_PAUSED OURS "topic theirs " LIST_OF "0:2; p 0 replicas=1,2"
#define THEIRS_GONE OURS "topic theirs retention.ms=1; p 0 replicas=1,2"

static Plan plan;
static RunRecord record;
static Run run;
static Job job;

/* A plan that is moving ours-0. */
static int set_up(void **state __attribute__((unused)))
{
    static RowRecord started = {.made = CHANGE_BIT(CHANGE_COPY)};
    plan = (Plan){.id = "plan"};
    record = (RunRecord){.rows = &started};
    run = (Run){.record = &record};
    job = (Job){.plan = &plan, .run = &run, .journalled = journal_state_open(NULL, NULL)};
    LIST_ADD(&job.scratch, plan.rows, (PlanRow){.topic = "ours"});
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    snapshot_release(job.snapshot);
    journal_state_close(job.journalled);
    arena_free(&job.scratch);
    return 0;
}

static const Snapshot *scan(const char *cluster)
{
    snapshot_release(job.snapshot);
    return job.snapshot = fixture(cluster);
}

static FoundRate found_on_broker_2(const Snapshot *snapshot)
{
    FoundRate found = found_rates_users(&job, snapshot);
    found.broker = "2";
    found.key = FOLLOWER_THROTTLED_RATE;
    return found;
}

TEST(a_running_reassignments_rate_is_shared_and_not_put_back_after_its_end)
{
    FoundRate found = found_on_broker_2(scan(THEIRS_RUNNING));
    assert_true(found_rate_is_shared(&job, &found));
    assert_true(found_rate_is_wanted(&job, &found, job.snapshot));

    assert_false(found_rate_is_wanted(&job, &found, scan(THEIRS_GONE "; topic unrelated;" MOVING)));
    assert_false(found_rate_is_wanted(&job, &found, scan(THEIRS_PAUSED)));
    assert_true(found_rate_is_shared(&job, &found));
    job.others_moving_at -= MINUTES(1);
    assert_false(found_rate_is_shared(&job, &found));
}

TEST(a_rate_is_in_use_only_where_a_running_move_lists_its_replica)
{
    scan(THEIRS_RUNNING);
    assert_true(others_use_rate(&job, job.snapshot, "2", FOLLOWER_THROTTLED_RATE));
    assert_false(others_use_rate(&job, job.snapshot, "2", LEADER_THROTTLED_RATE));
    assert_false(others_use_rate(&job, job.snapshot, "1", FOLLOWER_THROTTLED_RATE));
    assert_false(others_use_rate(&job, scan(THEIRS_PAUSED), "2", FOLLOWER_THROTTLED_RATE));
}

TEST(a_move_that_is_out_of_view_may_use_the_rate)
{
    scan(THEIRS_GONE);
    job.snapshot->moves_out_of_view = true;
    assert_true(found_rates_users(&job, job.snapshot).in_use);
}

TEST(a_rate_found_between_two_batches_goes_when_its_owner_has_cleaned_up)
{
    FoundRate found = found_on_broker_2(scan(THEIRS_PAUSED));
    assert_false(found_rate_is_shared(&job, &found));
    assert_true(found_rate_is_wanted(&job, &found, job.snapshot));
    assert_true(found_rate_is_wanted(&job, &found, scan(THEIRS_RUNNING)));
    assert_false(found_rate_is_wanted(&job, &found, scan(THEIRS_GONE)));
}

TEST(a_lasting_rate_is_replaced_and_put_back)
{
    FoundRate found = found_on_broker_2(scan(OURS "topic unthrottled retention.ms=1;" MOVING));
    assert_false(found_rate_is_shared(&job, &found));
    assert_true(found_rate_is_wanted(&job, &found, scan(THEIRS_GONE)));
}

TEST(a_lasting_rate_that_a_reassignment_runs_under_is_shared_and_put_back)
{
    FoundRate found = found_on_broker_2(scan(OURS "topic theirs " LIST_OF "*;" MOVING));
    assert_true(found_rate_is_shared(&job, &found));
    assert_true(found_rate_is_wanted(&job, &found, scan(OURS "topic theirs " LIST_OF "*; p 0 replicas=1,2")));
    assert_false(found_rate_is_wanted(&job, &found, scan(THEIRS_GONE)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_running_reassignments_rate_is_shared_and_not_put_back_after_its_end,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_rate_is_in_use_only_where_a_running_move_lists_its_replica, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_move_that_is_out_of_view_may_use_the_rate, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_rate_found_between_two_batches_goes_when_its_owner_has_cleaned_up,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_lasting_rate_is_replaced_and_put_back, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_lasting_rate_that_a_reassignment_runs_under_is_shared_and_put_back,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
