/* The time to go of a catch-up, against the time that it then takes. */
#include "unit.h"

#include "base/clock.h"
#include "model/catch_up.h"
#include "model/followers.h"
#include "model/lag_history.h"
#include "support/fetchers.h"
#include "support/fixture.h"

#define MB INT64_C(1000000)
#define PLAIN "broker 1 broker.rack=a; broker 2 broker.rack=a; broker 3 broker.rack=a; topic t"
#define THROTTLED_FOLLOWER                                                                                   \
    "broker 1 broker.rack=a; broker 2 broker.rack=a; broker 3 follower.replication.throttled.rate=5000000;"  \
    "topic t follower.replication.throttled.replicas=*"
#define THROTTLED_LEADERS                                                                                    \
    "broker 1 leader.replication.throttled.rate=5000000; broker 2 "                                          \
    "leader.replication.throttled.rate=5000000;"                                                             \
    "broker 3 broker.rack=a; topic t leader.replication.throttled.replicas=*"

static Arena arena;
static Snapshot *truth, *seen;
static Fetchers fetchers;

static int end(void **state __attribute__((unused)))
{
    snapshot_release(truth);
    snapshot_release(seen);
    truth = seen = NULL;
    arena_free(&arena);
    return 0;
}

/* Broker 3 is empty. Partition N has N * N * `unit` bytes, so most are in sync long before the last. */
static void begin(const char *cluster, int partitions, int leaders, int64_t unit)
{
    end(NULL);
    Buf text = {0};
    buf_puts(&text, cluster);
    for (int index = 1; index <= partitions; index++) {
        int leader = 1 + index % leaders;
        long long size = unit * index * index;
        buf_printf(&text,
                   "; p %d leader=%d replicas=%d,3 isr=%d; copy %d end=%lld size=%lld; copy 3 end=0 size=0",
                   index, leader, leader, leader, leader, size / 1000, size);
    }
    truth = fixture(buf_finish(&text, &arena));
    fetchers = (Fetchers){0};
}

/* A second passes, and the poller looks. Returns whether a replica is still out of sync. */
static bool look(void)
{
    truth->at += SECONDS(1);
    fetchers_run(&fetchers, truth, truth->at);
    bool behind = false;
    FOR_EACH (Partition, partition, truth->partitions) {
        /* A follower joins the ISR once it has what the leader had a moment ago. */
        const ReplicaLog *log = partition_log(partition, 3);
        if (log && log->size + fetchers.write_rate >= partition_log(partition, partition->leader)->size)
            snapshot_set_replicas(truth, partition, partition_replicas(partition),
                                  partition_replicas(partition));
        behind |= partition->isr_count < partition->replica_count;
        FOR_EACH (ReplicaLog, each, partition->detail->logs)
            each->read_at = truth->at;
    }
    Snapshot *next = snapshot_clone(truth);
    lag_histories_extend(next, seen ? &seen->past : NULL);
    snapshot_release(seen);
    seen = next;
    return behind;
}

static int64_t of_all(void)
{
    return catch_up_time_of_all(seen);
}

/* Every time from a third of the way on is within a quarter, and only the last seconds may have none. */
static void expect_true_times(int last_seconds)
{
    LIST(int64_t) said = {0};
    while (look())
        LIST_ADD(&arena, said, of_all());
    assert_true(said.count > 100);
    for (size_t second = said.count / 3; second < said.count; second++) {
        int64_t left = SECONDS(said.count - second);
        if (said.items[second] != UNKNOWN || left > SECONDS(last_seconds))
            assert_in_range(said.items[second], left * 3 / 4, left * 5 / 4);
    }
}

TEST(small_partitions_that_finish_early_do_not_shorten_the_time)
{
    /* With no throttle, the last ten partitions may or may not slow the fetcher. */
    begin(PLAIN, 40, 1, MB);
    expect_true_times(240);
    begin(THROTTLED_FOLLOWER, 20, 2, MB / 4);
    expect_true_times(30);
}

TEST(bursts_and_producers_are_allowed_for)
{
    begin(THROTTLED_LEADERS, 20, 2, MB / 2);
    fetchers.in_bursts = true;
    expect_true_times(45);
    begin(THROTTLED_FOLLOWER, 1, 1, 500 * MB);
    fetchers.write_rate = 2 * MB;
    expect_true_times(30);
}

static void look_for(int seconds)
{
    for (int second = 0; second < seconds; second++)
        assert_true(look());
}

TEST(a_partition_gets_its_share_of_the_fetcher)
{
    begin(THROTTLED_FOLLOWER, 3, 1, 200 * MB);
    look_for(60);
    int64_t said = follower_lag(seen, snapshot_partition(seen, "t", 2), 3).to_go, began = truth->at;
    assert_int_equal(follower_pairs_of(&arena, seen, NULL).items[0].progress.to_go, of_all());
    while (snapshot_partition(truth, "t", 2)->isr_count == 1)
        look();
    assert_in_range(said, (truth->at - began) * 9 / 10, (truth->at - began) * 11 / 10);
}

TEST(a_new_throttle_starts_the_readings_again)
{
    begin(THROTTLED_FOLLOWER, 3, 1, 1000 * MB);
    look_for(60);
    int64_t before = of_all();
    snapshot_broker(truth, 3)->configs.items[0].value = "20000000";
    look_for(5);
    assert_int_equal(of_all(), UNKNOWN);
    assert_true(catch_up_needs_readings(seen, 3));
    look_for(55);
    assert_in_range(of_all(), before / 6, before / 4);
    assert_false(catch_up_needs_readings(seen, 3));
}

TEST(there_is_no_time_while_a_log_is_unread_or_a_replica_is_lost)
{
    begin(THROTTLED_FOLLOWER, 3, 1, 200 * MB);
    look_for(60);
    assert_true(of_all() > 0);

    Snapshot *more = snapshot_clone(seen);
    snapshot_add_partition(more, 4, 1, IDS(1, 4), IDS(1));
    snapshot_index(more, BROKER_DOWN);
    assert_int_equal(catch_up_time_of_all(more), UNKNOWN);
    assert_true(catch_up_time(more, 3, 1, NULL) > 0);

    snapshot_set_replicas(more, snapshot_partition(more, "t", 4), IDS(1, 3), IDS(1));
    lag_histories_extend(more, &more->past);
    FollowerLag pair = follower_pairs_of(&arena, more, NULL).items[0].progress;
    assert_int_equal(pair.trend, TREND_CATCHING_UP);
    assert_int_equal(pair.to_go, UNKNOWN);
    assert_false(catch_up_needs_readings(more, 3));
    snapshot_release(more);
}

TEST(there_is_no_time_while_the_producers_are_faster)
{
    begin(THROTTLED_FOLLOWER, 1, 1, 500 * MB);
    fetchers.write_rate = 6 * MB;
    look_for(60);
    assert_int_equal(of_all(), UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_partitions_that_finish_early_do_not_shorten_the_time),
        cmocka_unit_test(bursts_and_producers_are_allowed_for),
        cmocka_unit_test(a_partition_gets_its_share_of_the_fetcher),
        cmocka_unit_test(a_new_throttle_starts_the_readings_again),
        cmocka_unit_test(there_is_no_time_while_a_log_is_unread_or_a_replica_is_lost),
        cmocka_unit_test(there_is_no_time_while_the_producers_are_faster),
    };
    return cmocka_run_group_tests(tests, NULL, end);
}
