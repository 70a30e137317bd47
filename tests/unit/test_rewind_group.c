#include "model/survivors.h"
#include "support/drafting.h"
#include "support/fixture.h"
#include "unit.h"

#define CUT "brokers 1; topic orders; p 0 replicas=1; cut orders 0 offset=100 group=billing committed=150;"
#define REWIND "rewind-group --group billing"

TEST(a_stopped_group_goes_back_to_the_cut)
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
    const Commit within = {"orders", 0, 150, 400}, beyond = {"orders", 0, 150, 120};

    assert_int_equal(standing_after_cut(snapshot, &running, &beyond, true, (IdList){0}), STANDING_PAST);
    assert_int_equal(standing_after_cut(snapshot, &stopped, &within, true, (IdList){0}), STANDING_SOUND);
    assert_int_equal(standing_after_cut(snapshot, &stopped, &within, false, (IdList){0}), STANDING_DOUBTFUL);
    assert_int_equal(standing_after_cut(snapshot, &stopped, &within, false, IDS(0)), STANDING_SOUND);
    assert_int_equal(standing_after_cut(snapshot, &stopped, &within, false, IDS(1)), STANDING_PAST);
    assert_int_equal(standing_after_cut(snapshot, &running, &within, false, IDS(1)), STANDING_DOUBTFUL);
    snapshot_release(snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stopped_group_goes_back_to_the_cut),
        cmocka_unit_test(a_group_that_has_read_on_is_left_alone),
        cmocka_unit_test(what_cannot_be_rewound_says_why),
        cmocka_unit_test(a_group_is_at_home_where_java_puts_it),
        cmocka_unit_test(only_a_group_that_cannot_have_read_on_is_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
