#include "model/forecast.h"
#include "support/fixture.h"
#include "unit.h"

static Arena arena;
static Snapshot *snapshot;

static int clean_up(void **state __attribute__((unused)))
{
    snapshot_release(snapshot);
    arena_free(&arena);
    return 0;
}

static void given(const char *text)
{
    snapshot_release(snapshot);
    snapshot = fixture(text);
}

/* "leaders 1,2 or none; 3 doomed by 1". A loss that is not seen has one question mark, or two if it rests on
 * a guess about the controller. */
static const char *told(Scenario scenario)
{
    static const char *const marks[] = {"??", "?", ""};
    Forecast forecast = forecast_of(&arena, snapshot, snapshot->partitions.items, &scenario);
    Buf text = {0};
    buf_printf(&text, "leaders %s%s", fmt_ids(forecast.leaders).text,
               forecast.may_be_offline && forecast.leaders.count ? " or none" : "");
    FOR_EACH (const LogLoss, loss, forecast.losses)
        buf_printf(&text, "; %d %s by %d%s", loss->broker, loss->fate == FATE_DOOMED ? "doomed" : "truncated",
                   loss->leader, marks[loss->certainty]);
    return buf_finish(&text, &arena);
}

#define assert_told(wanted, ...) assert_string_equal(told((Scenario){__VA_ARGS__}), wanted)

static int32_t waiting(void)
{
    return forecast_waiting_leader(snapshot, snapshot->partitions.items, (DiskAnswers){0});
}

#define ELR "cluster elr; topic t min=2; p 0 replicas=1,2,3 isr= epoch=3 "

TEST(a_dead_broker_may_have_stopped_either_way)
{
    given(ELR "elr=1,2 last=1");
    assert_told("leaders 2 or none", .starts = IDS(2));
    assert_told("leaders none", .starts = IDS(3));
    assert_told("leaders 1,2", .starts = IDS(1, 2));
}

TEST(an_empty_last_leader_wins_in_some_order)
{
    given(ELR "elr=1,2 last=1");
    assert_told("leaders 1,2 or none; 2 truncated by 1; 3 doomed by 1", .starts = IDS(1, 2),
                .disks.empty = IDS(1));
    assert_told("leaders 2 or none", .starts = IDS(2), .disks.empty = IDS(1));
    assert_told("leaders 1 or none; 3 doomed by 1", .starts = IDS(1), .disks = {IDS(2), IDS(1)});
}

TEST(a_replica_that_is_listed_as_offline_may_be_on_a_new_disk)
{
    const char *unreported = "brokers 1; " ELR "elr=2 last=1 offline=1,2,3";
    given(arena_printf(&arena, "%s; copy 1 end=0", unreported));
    assert_told("leaders 1,2 or none; 2 truncated by 1; 3 doomed by 1", .starts = IDS(2));
    assert_int_equal(waiting(), 1);

    given(unreported);
    assert_told("leaders 1,2 or none; 2 truncated by 1??; 3 doomed by 1??", .starts = IDS(2));
    assert_told("leaders 1,2 or none; 2 truncated by 1; 3 doomed by 1", .starts = IDS(2),
                .disks.empty = IDS(1));
    assert_int_equal(waiting(), NO_NODE);

    given("broker 1; dir /data offline; " ELR "elr=2 last=1 offline=1,2,3");
    assert_told("leaders 2 or none", .starts = IDS(2));
}

TEST(any_start_elects_the_last_in_sync_replica_on_its_new_disk)
{
    given("brokers 1; topic t min=1; p 0 replicas=1,2 isr=1 epoch=2; copy 1 end=0");
    assert_told("leaders 1; 2 doomed by 1", .starts = IDS(9));
    assert_int_equal(waiting(), 1);
}

#define LED                                                                                                  \
    "cluster zookeeper; brokers 1,3; topic t min=1; p 0 replicas=1,2,3 leader=1 isr=1,3 epoch=4; copy 1 "

TEST(a_leader_that_lost_its_disk_dooms_the_rest_unless_it_caught_up)
{
    given(LED "end=0");
    assert_told("leaders 1", .starts = IDS(2));
    assert_told("leaders 1; 2 doomed by 1", .disks.empty = IDS(1));
    assert_told("leaders 3; 2 truncated by 3", .stops = IDS(1), .starts = IDS(2), .disks.empty = IDS(1));
    assert_told("leaders 1", .starts = IDS(2), .disks.empty = IDS(1, 2));
    given(LED "epoch=4 end=9 epochs=4:9");
    assert_told("leaders 1; 2 doomed by 1", .disks.empty = IDS(1));
    given(LED "epoch=4 end=9 epochs=4:9,3:5");
    assert_told("leaders 1; 2 doomed by 1?", .disks.empty = IDS(1));
    given(LED "epoch=4 end=9 epochs=4:9,0:5");
    assert_told("leaders 1", .disks.empty = IDS(1));
}

TEST(the_journal_speaks_for_a_broker_that_was_stopped)
{
    given("cluster zookeeper; topic t min=1; p 0 replicas=1,2 isr=1 epoch=5");
    assert_told("leaders 1", .starts = IDS(1));
    SeenLogs *seen = LIST_ADD(&snapshot->arena, snapshot->past.seen_logs, (SeenLogs){.topic = "t"});
    seen->emptied = IDS(1);
    assert_told("leaders 1; 2 doomed by 1", .starts = IDS(1));
    seen->rewritten = seen->emptied;
    LIST_ADD(&snapshot->arena, snapshot->topics.items[0].configs,
             (Config){"unclean.leader.election.enable", "true", CONFIG_OWN});
    assert_told("leaders 2; 1 doomed by 2", .starts = IDS(2));
    *seen = (SeenLogs){.topic = "t", .refilled = seen->emptied};
    assert_told("leaders 1", .starts = IDS(1), .disks.empty = IDS(1));
}

#define UNCLEAN "cluster zookeeper; topic t min=1 unclean.leader.election.enable=true; p 0 replicas=1,2 isr=1"

TEST(brokers_that_start_or_stop_together_do_so_in_any_order)
{
    given(UNCLEAN);
    assert_told("leaders 1,2; 1 truncated by 2", .starts = IDS(1, 2));
    given("brokers 1,2; " UNCLEAN " leader=1");
    assert_told("leaders none; 1 doomed by 2", .stops = IDS(1, 2));
}

TEST(what_was_not_read_is_taken_at_its_worst)
{
    given("cluster zookeeper; topic t min=1; p 0 replicas=1,2 isr=1");
    snapshot->topics.items[0].configs_known = false;
    assert_told("leaders 2 or none; 1 doomed by 2??", .starts = IDS(2));

    given("brokers 1; " ELR "; copy 1 end=0");
    snapshot->partitions.items[0].detail->eligible_known = false;
    assert_told("leaders 1,2 or none; 2 truncated by 1??; 3 doomed by 1??", .starts = IDS(2));
}

TEST(a_death_that_the_controller_has_not_acted_on_is_no_outage)
{
    given("cluster zookeeper; brokers 2,3; topic t min=2; p 0 replicas=1,2,3");
    assert_told("leaders 2", .starts = IDS(1));
}

TEST(too_many_cases_are_never_taken_for_safe)
{
    IdList all = IDS(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    given(arena_printf(&arena,
                       "cluster elr; topic t min=12; p 0 replicas=%s isr= elr=1,2,3,4,5,6,7,8,9 last=1",
                       fmt_ids(all).text));
    Forecast forecast = forecast_of(&arena, snapshot, snapshot->partitions.items, &(Scenario){.starts = all});
    assert_true(forecast.may_be_offline);
    assert_int_equal(forecast.losses.count, all.count);
    assert_false(forecast_loses(&forecast));

    given(arena_printf(&arena, "brokers %s; topic t min=1; p 0 replicas=%s", fmt_ids(all).text,
                       fmt_ids(all).text));
    assert_told("leaders 12", .stops = {all.ids, 11});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dead_broker_may_have_stopped_either_way),
        cmocka_unit_test(an_empty_last_leader_wins_in_some_order),
        cmocka_unit_test(a_replica_that_is_listed_as_offline_may_be_on_a_new_disk),
        cmocka_unit_test(any_start_elects_the_last_in_sync_replica_on_its_new_disk),
        cmocka_unit_test(a_leader_that_lost_its_disk_dooms_the_rest_unless_it_caught_up),
        cmocka_unit_test(the_journal_speaks_for_a_broker_that_was_stopped),
        cmocka_unit_test(brokers_that_start_or_stop_together_do_so_in_any_order),
        cmocka_unit_test(what_was_not_read_is_taken_at_its_worst),
        cmocka_unit_test(a_death_that_the_controller_has_not_acted_on_is_no_outage),
        cmocka_unit_test(too_many_cases_are_never_taken_for_safe),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
