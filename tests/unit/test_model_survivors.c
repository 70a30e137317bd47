#include "model/survivors.h"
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

static const Partition *only(const char *text)
{
    return given(text)->partitions.items;
}

static Divergence split(const char *logs)
{
    const Partition *partition =
        only(arena_printf(&arena, "brokers 2,3; topic t; p 0 replicas=1,2,3 isr=1; %s", logs));
    return logs_diverge(partition_log(partition, 2), partition_log(partition, 3));
}

TEST(the_epoch_outranks_the_end_and_the_list)
{
    const Partition *partition =
        only("brokers 2,3,4,5,6; topic t; p 0 replicas=1,5,2,3,4,6 isr=1; copy 5 end=0;"
             "copy 2 epoch=3 end=9000; copy 3 epoch=4 end=100; copy 4 epoch=4 end=200; copy 6");
    Survivors survivors = survivors_of(&arena, snapshot, partition);
    const int32_t order[] = {4, 3, 2, 5};
    assert_int_equal(survivors.ranked.count, COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_int_equal(survivors.ranked.items[i].broker, order[i]);
    assert_ids(survivors.unread, "6");
    assert_int_equal(survivors.kafka.broker, 5);
    assert_int_equal(survivors_rival(&survivors)->broker, 2);
}

TEST(kafka_picks_by_its_rules_in_order)
{
    static const struct {
        const char *partition;
        Pick pick;
    } cases[] = {
        {"replicas=1,2,3 isr=1", {2, ELECTED_UNCLEANLY}},
        {"replicas=1,2,3 isr=1 offline=2", {3, ELECTED_UNCLEANLY}},
        {"replicas=1,2,3 isr=3", {3, ELECTED_FROM_ISR}},
        {"replicas=1,2,3 isr= elr=1,3", {3, ELECTED_FROM_ELR}},
        {"replicas=1,2,3 isr= elr= last=3", {3, ELECTED_LAST_LEADER}},
        {"replicas=1,2,3 isr= elr=1 last=3", {2, ELECTED_UNCLEANLY}},
        {"replicas=1 isr=1", {NO_NODE, ELECTED_NOBODY}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Partition *partition =
            only(arena_printf(&arena, "cluster elr; brokers 2,3; topic t; p 0 %s", cases[i].partition));
        assert_int_equal(election_pick(snapshot, partition).broker, cases[i].pick.broker);
        assert_int_equal(election_pick(snapshot, partition).rule, cases[i].pick.rule);
    }
}

TEST(a_prefix_has_not_diverged)
{
    assert_false(split("copy 2 epoch=4 end=1000; copy 3 epoch=4 end=9000").diverged);
    assert_false(split("copy 2 epoch=2 end=500; copy 3 epoch=4 end=900 epochs=4:900,2:600").diverged);
    assert_false(split("copy 2 end=0; copy 3 end=900").diverged);
}

TEST(diverged_copies_show_where)
{
    Divergence found =
        split("copy 2 epoch=3 end=800 epochs=3:800,1:500; copy 3 epoch=4 end=700 epochs=4:700,2:600,1:450");
    assert_true(found.diverged);
    assert_int_equal(found.at, 450);
    assert_int_equal(found.only_a, 350);
    assert_int_equal(found.only_b, 250);
    const Partition *partition = snapshot->partitions.items;
    assert_int_equal(least_loss_electing(partition, (GroupOffsetList){0}, partition_log(partition, 3)), 350);
}

TEST(unread_epochs_cannot_rule_divergence_out)
{
    assert_true(split("copy 2 end=5; copy 3 end=9").diverged);
    assert_int_equal(split("copy 2 epoch=2 end=5; copy 3 epoch=4 end=9").at, UNKNOWN);
}

TEST(loss_is_a_lower_bound)
{
    const Partition *partition =
        only("topic t; p 0 replicas=1 isr=1 hwm=9200; group a; commit u 0 offset=99999;"
             "commit t 0 offset=9500; group b; commit t 0 offset=9000");
    GroupOffsetList commits = group_offsets_on(&arena, snapshot, partition);
    GroupOffsetList in_one_pass = group_offsets_on_each(&arena, snapshot)[0];
    assert_int_equal(in_one_pass.count, 2);
    assert_memory_equal(in_one_pass.items, commits.items, 2 * sizeof(GroupOffset));
    assert_int_equal(least_loss(partition, commits, 9000), 500);
    assert_int_equal(least_loss(partition, commits, 9600), UNKNOWN);
    GroupOffsetList past = groups_past(&arena, commits, 9000);
    assert_int_equal(past.count, 1);
    assert_string_equal(past.items[0].group, "a");
}

static OffsetsPastTruncation offsets_ahead(const char *rest)
{
    return offsets_past_truncation(
        &arena, given(arena_printf(&arena, "brokers 1; topic t id=1; p 0 replicas=1; group g; %s", rest)),
        NULL);
}

TEST(a_group_is_rewound_only_while_its_commit_stands)
{
    OffsetsPastTruncation found =
        offsets_ahead("commit t 0 offset=500 end=900; cut t 0 offset=100 group=g committed=500");
    assert_int_equal(found.count, 1);
    assert_int_equal(found.items[0].rewind_to, 100);
    assert_int_equal(
        offsets_ahead("commit t 0 offset=500 end=200; cut t 0 offset=100 group=g committed=500").count, 1);
    assert_int_equal(
        offsets_ahead("commit t 0 offset=600 end=900; cut t 0 offset=100 group=g committed=500").count, 0);
    assert_int_equal(
        offsets_ahead("commit t 0 offset=500 end=900; cut t 0 id=2 offset=100 group=g committed=500").count,
        0);
    assert_int_equal(offsets_ahead("commit t 0 offset=500").count, 0);
    assert_int_equal(offsets_ahead("commit t 0 offset=500 end=200").items[0].rewind_to, UNKNOWN);
    assert_int_equal(offsets_ahead("commit t 0 offset=500 end=200; cut t 0 offset=100").items[0].rewind_to,
                     100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_epoch_outranks_the_end_and_the_list),
        cmocka_unit_test(kafka_picks_by_its_rules_in_order),
        cmocka_unit_test(a_prefix_has_not_diverged),
        cmocka_unit_test(diverged_copies_show_where),
        cmocka_unit_test(unread_epochs_cannot_rule_divergence_out),
        cmocka_unit_test(loss_is_a_lower_bound),
        cmocka_unit_test(a_group_is_rewound_only_while_its_commit_stands),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
