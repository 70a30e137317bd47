#include "model/survivors.h"
#include "support/drafting.h"
#include "support/fixture.h"
#include "unit.h"

#include <string.h>

#define CUT "brokers 1; topic orders; p 0 replicas=1; cut orders 0 offset=100 group=billing committed=150;"
#define REWIND "rewind-group --group billing"

TEST(a_stopped_group_goes_back_to_the_truncation)
{
    const Draft *result = draft(CUT "group billing state=Empty; commit orders 0 offset=150 end=400", REWIND);
    assert_drafted(result);
    assert_int_equal(result->plan->rows.count, 1);
    assert_int_equal(result->plan->rows.items[0].committed, 150);
    assert_int_equal(result->plan->rows.items[0].offset, 100);
    assert_string_equal(result->plan->confirm, "rewind billing");
    assert_contains(result->text, "--to-offset 100");
}

TEST(a_group_that_has_read_on_is_left_alone)
{
    const Draft *result = draft(CUT "group billing state=Empty; commit orders 0 offset=300 end=400", REWIND);
    assert_drafted(result);
    assert_true(plan_is_empty(result->plan));
}

TEST(what_cannot_be_rewound_says_why)
{
    assert_fails(draft(CUT "group billing state=Stable; commit orders 0 offset=150 end=400", REWIND),
                 STATUS_REFUSED, "stop all its consumers");
    assert_fails(draft(CUT "group search", REWIND), STATUS_BAD_INPUT, "no group");
    assert_fails(draft("failed groups;" CUT, REWIND), STATUS_REFUSED, "may be hidden");
    assert_fails(draft(CUT "group billing state=Empty; commit orders 0 offset=300", REWIND), STATUS_REFUSED,
                 "cannot be read");
}

#define ELECTED "brokers 1; topic orders; p 0 replicas=1 epoch=5; group billing; commit orders 0 offset=1400 "
#define RECORDED(offset) "; cut orders 0 offset=" #offset " group=billing committed=1400"

static void assert_rewinds(const char *text, int64_t offset, bool exact)
{
    const Draft *result = draft(text, REWIND);
    assert_drafted(result);
    assert_int_equal(result->plan->rows.count, 1);
    assert_int_equal(result->plan->rows.items[0].offset, offset);
    assert_int_equal(strstr(result->text, "read many records twice") == NULL, exact);
}

static void assert_left_alone(const char *text)
{
    const Draft *result = draft(text, REWIND);
    assert_drafted(result);
    assert_true(plan_is_empty(result->plan));
}

TEST(the_epoch_shows_a_cut_that_the_journal_lacks)
{
    assert_rewinds(ELECTED "epoch=3 start=0 end=1300 epoch_end=1000", 1000, true);
    assert_rewinds(ELECTED "epoch=3 start=0 end=9000 epoch_end=1000", 1000, true);
    assert_rewinds(ELECTED "epoch=3 start=0 end=1300 epoch_end=1000; cut orders 0 offset=7", 1000, true);
    assert_left_alone(ELECTED "epoch=3 start=0 end=9000 epoch_end=1400");
    assert_left_alone(ELECTED "epoch=5 start=0 end=9000");
}

TEST(an_epoch_may_be_stale)
{
    assert_contains(draft(ELECTED "epoch=0 start=0 end=9000 epoch_end=7", REWIND)->text, "Sarama");
    assert_null(strstr(draft(ELECTED "epoch=3 start=0 end=9000 epoch_end=1000" RECORDED(1000), REWIND)->text,
                       "Sarama"));

    const Draft *running =
        draft("brokers 1; topic orders; p 0 replicas=1 epoch=5; group billing state=Stable;"
              "commit orders 0 offset=1400 epoch=0 start=0 end=9000 epoch_end=7",
              REWIND);
    assert_drafted(running);
    assert_true(plan_is_empty(running->plan));
    assert_contains(running->text, "stale");
}

TEST(of_two_cuts_the_lower_counts)
{
    assert_rewinds(ELECTED "epoch=3 start=0 end=9000 epoch_end=600" RECORDED(1000), 600, true);
    assert_rewinds(ELECTED "epoch=3 start=0 end=9000 epoch_end=1200" RECORDED(1000), 1000, true);
    assert_rewinds(ELECTED "start=0 end=9000" RECORDED(1000) RECORDED(600) RECORDED(800), 600, true);
    assert_rewinds(ELECTED "start=0 end=1300; cut orders 0 offset=600; cut orders 0 offset=1000", 600, true);
}

TEST(with_no_epoch_and_no_journal_nothing_is_skipped)
{
    assert_rewinds(ELECTED "start=0 end=1300 epoch_end=900", 900, false);
    assert_rewinds(ELECTED "start=200 end=1300", 200, false);
    assert_rewinds(ELECTED "epoch=5 start=200 end=1300", 200, false);
    assert_fails(draft(ELECTED "end=1300", REWIND), STATUS_REFUSED, "nothing shows where");
}

TEST(a_rewind_stays_inside_the_log)
{
    assert_rewinds(ELECTED "start=1100 end=9000" RECORDED(1000), 1100, true);
    assert_rewinds(ELECTED "start=0 end=700 epoch_end=500" RECORDED(1000), 500, false);
    assert_left_alone(ELECTED "start=1400 end=9000" RECORDED(1000));
    assert_fails(draft(ELECTED RECORDED(1000), REWIND), STATUS_REFUSED, "end of its log cannot be read");
}

TEST(an_epoch_that_was_not_checked_is_not_called_sound)
{
    assert_fails(draft(ELECTED "epoch=3 start=0 end=9000", REWIND), STATUS_REFUSED, "committed epoch");
    assert_contains(draft(ELECTED "start=0 end=9000", REWIND)->text, "has no leader epoch");
}

TEST(only_an_empty_group_is_stopped)
{
    const char *running[] = {"Reconciling", "Assigning", "NotReady", "Unknown"};
    for (size_t i = 0; i < COUNT_OF(running); i++)
        assert_true(group_is_running(&(Group){.state = running[i]}));
    assert_false(group_is_running(&(Group){.state = "Empty"}));
    assert_fails(draft(CUT "group billing share; commit orders 0 offset=150 end=400", REWIND), STATUS_REFUSED,
                 "kafka-share-groups.sh");
}

TEST(a_group_is_at_home_where_java_puts_it)
{
    assert_int_equal(group_home("hello", 50), 99162322 % 50);
    assert_int_equal(group_home("billing", 50), 109829509 % 50);
    assert_int_equal(group_home("polygenelubricants", 50), 0); /* its hash is the least int */
    assert_int_equal(group_home("\xF0\x9F\x98\x80", 50), (0xD83D * 31 + 0xDE00) % 50);
}

TEST(only_a_group_that_cannot_have_read_on_is_blamed)
{
    Snapshot *snapshot = snapshot_new(SOURCE_CLUSTER, 0);
    snapshot_add_topic(snapshot, OFFSETS_TOPIC, (Uuid){0});
    for (int32_t index = 0; index < 2; index++)
        snapshot_add_partition(snapshot, index, 1, IDS(1), IDS(1));
    snapshot_index(snapshot, BROKER_DOWN);
    const Group stopped = {.id = "billing", .state = "Empty"}, running = {.id = "billing", .state = "Stable"};
    CommittedOffset within = committed_offset_new("orders", 0, 150), beyond = within;
    within.log_end = 400;
    beyond.log_end = 120;
    CommittedOffset outdated = within;
    outdated.epoch = 0;
    outdated.epoch_end = 100;

    assert_int_equal(offset_validity(snapshot, &running, &outdated, true, (IdList){0}), OFFSET_VALID);
    assert_int_equal(offset_validity(snapshot, &stopped, &outdated, true, (IdList){0}),
                     OFFSET_PAST_TRUNCATION);
    assert_int_equal(offset_validity(snapshot, &running, &beyond, true, (IdList){0}), OFFSET_PAST_TRUNCATION);
    assert_int_equal(offset_validity(snapshot, &stopped, &within, true, (IdList){0}), OFFSET_VALID);
    assert_int_equal(offset_validity(snapshot, &stopped, &within, false, (IdList){0}), OFFSET_DOUBTFUL);
    assert_int_equal(offset_validity(snapshot, &stopped, &within, false, IDS(0)), OFFSET_VALID);
    assert_int_equal(offset_validity(snapshot, &stopped, &within, false, IDS(1)), OFFSET_PAST_TRUNCATION);
    assert_int_equal(offset_validity(snapshot, &running, &within, false, IDS(1)), OFFSET_DOUBTFUL);
    snapshot_release(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stopped_group_goes_back_to_the_truncation),
        cmocka_unit_test(a_group_that_has_read_on_is_left_alone),
        cmocka_unit_test(what_cannot_be_rewound_says_why),
        cmocka_unit_test(the_epoch_shows_a_cut_that_the_journal_lacks),
        cmocka_unit_test(an_epoch_may_be_stale),
        cmocka_unit_test(of_two_cuts_the_lower_counts),
        cmocka_unit_test(with_no_epoch_and_no_journal_nothing_is_skipped),
        cmocka_unit_test(a_rewind_stays_inside_the_log),
        cmocka_unit_test(an_epoch_that_was_not_checked_is_not_called_sound),
        cmocka_unit_test(only_an_empty_group_is_stopped),
        cmocka_unit_test(a_group_is_at_home_where_java_puts_it),
        cmocka_unit_test(only_a_group_that_cannot_have_read_on_is_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
