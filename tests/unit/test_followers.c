/* Followers that run and are out of sync: their pace, the findings, and the replica-fetcher runbook. */
#include "unit.h"

#include "base/clock.h"
#include "describe/describe.h"
#include "describe/followers.h"
#include "model/broker_settings.h"
#include "model/lag_history.h"
#include "runbook/choice.h"
#include "sources/recording/frame.h"
#include "support/fixture.h"
#include "support/runbooks.h"

#define BEHIND "p 0 leader=1 replicas=1,2,3 isr=1,3 epoch=4;"
#define PLAIN "brokers 1,2,3; topic t;" BEHIND
#define THROTTLED                                                                                            \
    "brokers 1,3; broker 2 follower.replication.throttled.rate=1000;"                                        \
    "topic t follower.replication.throttled.replicas=7:2,0:2;" BEHIND
#define LISTENS " security.inter.broker.protocol=PLAINTEXT advertised.listeners=PLAINTEXT://"

static Arena arena;
static Snapshot *snapshot;
static Library *library;
static RunbookView *view;

static int tear_down(void **state __attribute__((unused)))
{
    snapshot_release(snapshot);
    runbook_view_free(view);
    library_close(library);
    arena_free(&arena);
    return 0;
}

static void forget(void)
{
    snapshot_release(snapshot);
    snapshot = NULL;
}

/* The next look, as the poller would follow the last with it. */
static void scan(int second, const char *cluster)
{
    Snapshot *next = fixture(cluster);
    next->at += SECONDS(second);
    FOR_EACH (Partition, partition, next->partitions)
        for (size_t i = 0; partition->detail && i < partition->detail->logs.count; i++)
            partition->detail->logs.items[i].read_at = next->at;
    lag_histories_extend(next, snapshot ? &snapshot->past : NULL);
    if (snapshot)
        flaps_extend(next, snapshot);
    snapshot_release(snapshot);
    snapshot = next;
}

/* A look each second, in which leader 1 and follower 2 grow steadily from 10,000 and 1,000. */
static FollowerLag watch(const char *cluster, int seconds, int leader_rate, int follower_rate)
{
    forget();
    for (int second = 0; second <= seconds; second++)
        scan(second, arena_printf(&arena, "%s copy 1 end=%d epoch=4 size=%d; copy 2 end=%d epoch=3 size=1000",
                                  cluster, 10000 + second * leader_rate, 10000 + second * leader_rate,
                                  1000 + second * follower_rate));
    return follower_lag(snapshot, snapshot_partition(snapshot, "t", 0), 2);
}

static const Finding *found(const char *id)
{
    FindingList findings = findings_of(snapshot, &arena);
    return findings_find(&findings, id);
}

TEST(one_look_shows_a_lag_and_no_pace)
{
    FollowerLag progress = watch(PLAIN, 0, 0, 0);
    assert_int_equal(progress.lag, 9000);
    assert_int_equal(progress.trend, TREND_UNKNOWN);
    assert_int_equal(progress.to_go, UNKNOWN);
}

TEST(the_pace_comes_from_both_ends)
{
    FollowerLag gaining = watch(PLAIN, 10, 100, 400);
    assert_int_equal(gaining.trend, TREND_CATCHING_UP);
    assert_in_range(gaining.to_go, SECONDS(20), SECONDS(21)); /* 6,000 offsets at 300 a second */
    assert_int_equal(watch(PLAIN, 2, 100, 400).trend, TREND_MOVING);
    assert_int_equal(watch(PLAIN, 10, 400, 100).trend, TREND_FALLING_BEHIND);
    assert_int_equal(watch(PLAIN, 10, 100, 100).trend, TREND_FALLING_BEHIND);
    assert_int_equal(watch(PLAIN, 9, 0, 1000).trend, TREND_CAUGHT_UP);
    assert_int_equal(watch(PLAIN, 4, 100, 0).trend, TREND_UNKNOWN);
    assert_int_equal(watch(PLAIN, 5, 100, 0).trend, TREND_STUCK);
}

TEST(a_broker_that_comes_back_stuck_gets_the_followers_runbook)
{
    Library *runbooks = library_open(NULL, test_catalog());
    for (int step = 0; step <= 100; step += 100) {
        watch(PLAIN, 10, 0, step);
        FindingList findings = findings_of(snapshot, &arena);
        RunbookChoice choice = runbook_choice_of(&arena, runbooks, snapshot, &findings, NULL);
        const Runbook *open = runbook_choice_follow(&choice, library_find(runbooks, "broker-loss"),
                                                    &(RunbookPin){.in_trouble = true}, FIXTURE_NOW);
        assert_string_equal(open->id, step ? "broker-loss" : "replica-fetcher");
    }
    library_close(runbooks);
}

TEST(a_throttled_follower_is_given_longer)
{
    FollowerLag waiting = watch(THROTTLED, 20, 0, 0);
    assert_int_equal(waiting.trend, TREND_UNKNOWN);
    assert_int_equal(waiting.throttle, 1000);
    assert_int_equal(watch(THROTTLED, 25, 0, 0).trend, TREND_STUCK);
    const char *others = "brokers 1,3; broker 2 follower.replication.throttled.rate=1000;"
                         "topic t follower.replication.throttled.replicas=10:2,0:21;" BEHIND;
    assert_int_equal(watch(others, 0, 0, 0).throttle, UNKNOWN);
}

TEST(a_partition_that_waits_its_turn_is_not_stuck)
{
    const char *idle = "p 1 leader=1 replicas=1,2 isr=1; copy 1 end=500; copy 2 end=0";
    forget();
    for (int second = 0; second <= 60; second++) {
        scan(second, arena_printf(&arena, PLAIN "copy 1 end=900000; copy 2 end=%d; %s", second * 100, idle));
        LagTrend waiting = follower_lag(snapshot, &snapshot->partitions.items[1], 2).trend;
        assert_int_equal(waiting, second < 60 ? TREND_UNKNOWN : TREND_STUCK);
    }
    FollowerPairs pairs = follower_pairs_of(&arena, snapshot, NULL);
    assert_int_equal(pairs.items[0].stuck.count, 1);
    assert_int_equal(pairs.items[0].progress.lag, 894500);
}

TEST(a_cut_log_or_a_new_leader_starts_the_trail_again)
{
    watch(PLAIN, 10, 0, 0);
    scan(11, PLAIN "copy 1 end=10000; copy 2 end=10");
    assert_int_equal(follower_lag(snapshot, snapshot->partitions.items, 2).trend, TREND_UNKNOWN);
    watch(PLAIN, 10, 0, 0);
    scan(11,
         "brokers 1,2,3; topic t; p 0 leader=3 replicas=1,2,3 isr=1,3; copy 3 end=10000; copy 2 end=1000");
    assert_int_equal(follower_lag(snapshot, snapshot->partitions.items, 2).trend, TREND_UNKNOWN);
}

TEST(a_log_that_was_not_read_has_no_pace)
{
    watch(PLAIN, 10, 0, 400);
    scan(11, PLAIN "copy 1 end=10000; copy 2");
    FollowerLag progress = follower_lag(snapshot, snapshot->partitions.items, 2);
    assert_int_equal(progress.trend, TREND_UNKNOWN);
    assert_int_equal(progress.lag, UNKNOWN);
    assert_contains(words_follower_lag(&arena, &progress), "timed out");
}

TEST(the_details_put_each_replica_beside_the_leader)
{
    watch(PLAIN, 10, 100, 400);
    Doc partition = {.arena = &arena}, broker = {.arena = &arena};
    describe_partition(&partition, snapshot, snapshot->partitions.items);
    assert_contains(doc_text(&partition), "5,000      3");
    assert_contains(doc_text(&partition), "Broker 2, 6,000 offsets behind: catching up, about 21 s to go.");
    describe_broker(&broker, snapshot, snapshot_broker(snapshot, 1));
    assert_contains(doc_text(&broker), "Broker 2 is behind leader 1 on t-0");
    assert_contains(doc_text(&found("follower-behind")->doc), "21 s to go");
}

TEST(a_recording_keeps_the_pace)
{
    watch(PLAIN, 10, 100, 400);
    JsonWriter json = {0};
    frame_write(&json, snapshot);
    cJSON *frame = cJSON_Parse(buf_finish(&json.out, &arena));
    forget();
    snapshot = frame_read(frame, &(Error){0});
    cJSON_Delete(frame);
    assert_int_equal(follower_lag(snapshot, snapshot->partitions.items, 2).to_go, SECONDS(21));
}

TEST(the_sample_is_bounded_and_leaves_no_follower_out)
{
    forget();
    snapshot = fixture("brokers 1,2,3; topic t");
    for (int32_t index = 0; index < 200000; index++)
        snapshot_add_partition(snapshot, index, 1, IDS(1, 2, 3), index < 199999 ? IDS(1, 3) : IDS(1, 2));
    snapshot_index(snapshot, BROKER_DOWN);
    FollowerPairs pairs = follower_pairs_of(&arena, snapshot, NULL);
    PartitionList sample = follower_pairs_sample(&arena, &pairs);
    assert_int_equal(sample.count, FOLLOWERS_SAMPLED);
    assert_true(partitions_contain(&sample, &snapshot->partitions.items[199999]));
}

TEST(three_drops_are_flapping_and_a_restart_is_not)
{
    const char *whole = "brokers 1,2,3; topic t; p 0 replicas=1,2,3";
    forget();
    for (int drop = 0; drop < 3; drop++) {
        scan(drop * 40, whole);
        assert_null(found("isr-flapping"));
        scan(drop * 40 + 20, PLAIN);
    }
    assert_ids(found("isr-flapping")->brokers, "2");
    scan(100 + FLAP_MEMORY / 1000, whole);
    assert_null(found("isr-flapping"));

    forget();
    for (int restart = 0; restart < 3; restart++) {
        scan(restart * 40, whole);
        scan(restart * 40 + 1, PLAIN);
        scan(restart * 40 + 2, "brokers 1,3; topic t;" BEHIND);
    }
    scan(120, whole);
    assert_null(found("isr-flapping"));
}

TEST(a_small_fetch_size_is_advice_and_the_defaults_are_fine)
{
    const char *defaults = "broker 1 replica.fetch.max.bytes=1048576 message.max.bytes=1048588;";
    scan(0, defaults);
    assert_null(found("fetch-size-mismatch"));
    scan(0, arena_printf(&arena,
                         "%s broker 2 replica.fetch.max.bytes=9000000; topic big max.message.bytes=9000000",
                         defaults));
    const Finding *finding = found("fetch-size-mismatch");
    assert_int_equal(finding->severity, SEVERITY_ADVICE);
    assert_ids(finding->brokers, "1");
    assert_contains(doc_text(&finding->doc), "topic big is 9,000,000");
}

TEST(only_settings_that_should_agree_are_compared)
{
    scan(0, "broker 1 advertised.listeners=A://one:1,B://one:2 num.replica.fetchers=4;"
            "broker 2 advertised.listeners=B://two:2,A://two:1,C://two:3 controller.listener.names=C "
            "num.replica.fetchers=1;"
            "broker 3 advertised.listeners=A://three:1,B://three:2 num.replica.fetchers=4; brokers 4");
    Comparison comparison = settings_compare(&arena, snapshot);
    assert_int_equal(comparison.differences.count, 1);
    assert_string_equal(comparison.differences.items[0].key, "num.replica.fetchers");
    assert_ids(comparison.differences.items[0].variants.items[0].brokers, "2");
    assert_ids(comparison.unread, "4");
}

TEST(a_listener_that_does_not_match_is_named)
{
    scan(0, "broker 1 inter.broker.listener.name=IN advertised.listeners=IN://one:1 "
            "listener.security.protocol.map=IN:SSL;"
            "broker 2 inter.broker.listener.name=IN advertised.listeners=in://:1 "
            "listener.security.protocol.map=IN:PLAINTEXT;"
            "broker 3" LISTENS "three:1; brokers 4");
    assert_contains(listener_mismatch(&arena, snapshot, 2, 1), "PLAINTEXT on broker 2, and SSL on broker 1");
    assert_contains(listener_mismatch(&arena, snapshot, 1, 3), "broker 3 does not advertise");
    assert_null(listener_mismatch(&arena, snapshot, 1, 4));
    assert_string_equal(inter_broker_address(&arena, snapshot_broker(snapshot, 1)), "one:1");
    assert_null(inter_broker_address(&arena, snapshot_broker(snapshot, 2)));
}

/* The title of the step to do now, then its text. */
static const char *step_now(const char *logged, bool stopped)
{
    library = library ? library : library_open("/nonexistent", test_catalog());
    LogDigest *digest = logged ? log_digest_new() : NULL;
    if (digest)
        LIST_ADD(&digest->arena, digest->findings,
                 (LogFinding){cause_find(logged), "replica-fetcher", .count = 1, .stopped = stopped,
                              .evidence = "", .file = "server.log"});
    /* As in a console that has watched for long enough to rule out flapping. */
    snapshot->past.samples.count = 0;
    LIST_ADD(&snapshot->arena, snapshot->past.samples, (Sample){.at = snapshot->at - EVIDENCE_LEAST_WATCH});
    runbook_view_free(view);
    view = runbook_evaluate(library_find(library, "replica-fetcher"), cluster_summary(&arena, snapshot),
                            digest, NULL);
    log_digest_release(digest);
    const StepView *step = &view->steps.items[view->current];
    return arena_printf(&arena, "%s\n%s", step->title, doc_text(&step->body));
}

TEST(the_runbook_branches_on_the_live_state)
{
    watch(PLAIN, 10, 100, 400);
    assert_contains(step_now(NULL, false), "Check that the follower is back in the ISR");
    watch(PLAIN, 10, 400, 100);
    assert_contains(step_now(NULL, false), "Speed up");
    watch(THROTTLED, 30, 0, 0);
    assert_contains(step_now(NULL, false), "Speed up");
    assert_string_equal(view_offers(view, (size_t)view->current), "clear-throttles");
    watch(PLAIN, 10, 0, 0);
    assert_contains(step_now(NULL, false), "leaderId=1,");
    watch("brokers 2,3; broker 1" LISTENS "one:9; topic t; p 0 leader=1 replicas=1,2,3 isr=1;", 10, 0, 0);
    assert_contains(step_now(NULL, false), "ss -tn dst one:9");
    scan(0, "brokers 1,3; broker 2; dir /data offline; topic t; p 0 leader=1 replicas=1,2 isr=1 offline=2");
    assert_contains(step_now(NULL, false), "df -h -- /data");
    for (int second = 0; second <= 5; second++)
        scan(second, PLAIN "copy 1 start=5000 end=9000; copy 2 end=1000");
    assert_contains(step_now(NULL, false), "ends before the leader's t-0 starts");
    scan(0, "brokers 1,2; topic t; p 0 replicas=1,2");
    assert_contains(step_now("not-leader", true), "Prevent the next incident");
}

TEST(the_runbook_branches_on_the_logs)
{
    static const char *const cases[][2] = {
        {"connection", "Fix the connection"},
        {"tls", "truststore"},
        {"sasl", "credentials"},
        {"offset-out-of-range", "Let the follower truncate"},
        {"record-too-large", "Make the size"},
        {"fenced-epoch", "Refresh the follower's metadata"},
        {"topic-id-mismatch", "earlier topic"},
        {"log-dir-offline", "Repair the failed disk"},
    };
    watch(PLAIN, 10, 0, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(step_now(cases[i][0], false), cases[i][1]);
    assert_contains(step_now("connection", true), "Find the fetcher's error");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_look_shows_a_lag_and_no_pace),
        cmocka_unit_test(the_pace_comes_from_both_ends),
        cmocka_unit_test(a_broker_that_comes_back_stuck_gets_the_followers_runbook),
        cmocka_unit_test(a_throttled_follower_is_given_longer),
        cmocka_unit_test(a_partition_that_waits_its_turn_is_not_stuck),
        cmocka_unit_test(a_cut_log_or_a_new_leader_starts_the_trail_again),
        cmocka_unit_test(a_log_that_was_not_read_has_no_pace),
        cmocka_unit_test(the_details_put_each_replica_beside_the_leader),
        cmocka_unit_test(a_recording_keeps_the_pace),
        cmocka_unit_test(the_sample_is_bounded_and_leaves_no_follower_out),
        cmocka_unit_test(three_drops_are_flapping_and_a_restart_is_not),
        cmocka_unit_test(a_small_fetch_size_is_advice_and_the_defaults_are_fine),
        cmocka_unit_test(only_settings_that_should_agree_are_compared),
        cmocka_unit_test(a_listener_that_does_not_match_is_named),
        cmocka_unit_test(the_runbook_branches_on_the_live_state),
        cmocka_unit_test(the_runbook_branches_on_the_logs),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
