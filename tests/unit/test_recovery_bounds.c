/* Each way in which a fresh draft can leave the bounds that a review showed. */
#include "unit.h"

#include "actions/recover/bounds.h"
#include "support/drafting.h"
#include "support/fixture.h"

#define ELECT "elect-unclean --all-offline"
#define EVACUATE "evacuate --broker 1"
#define OFFLINE "brokers 2,3,4; topic t min=1 id=1; p 0 replicas=1,2,3 isr=1 "
#define LOGS "; copy 2 epoch=0 end=100 epochs=0:100; copy 3 epoch=0 end=900 epochs=0:900"
#define DEGRADED "brokers 2,3; topic t min=1; p 0 leader=2 replicas=1,2 isr=2; copy 2 size="
#define AHEAD "brokers 1; topic t min=1; p 0 replicas=1; cut t 0 offset=900 group=g committed=950;"

static Arena arena;
static RecoveryBounds bounds;
static CopyAmount spent;

static int end(void **state __attribute__((unused)))
{
    arena_free(&arena);
    return 0;
}

static const Plan *plan_of(const char *cluster, const char *command)
{
    const Draft *drafted = draft(cluster, command);
    assert_drafted(drafted);
    assert_false(plan_is_empty(drafted->plan));
    return drafted->plan;
}

/* "" if the plan is within the bounds. */
static const char *objection_to(const Plan *plan)
{
    Error error;
    if (bounds_admit(&bounds, spent, plan, &error))
        return "";
    assert_int_equal(error.status, STATUS_REFUSED);
    return arena_strdup(&arena, error.message);
}

static const char *objection(const char *cluster, const char *command)
{
    return objection_to(plan_of(cluster, command));
}

static void show(const char *cluster, const char *command)
{
    bounds = (RecoveryBounds){0};
    spent = (CopyAmount){0};
    bounds_add(&arena, &bounds, plan_of(cluster, command));
    bounds_finish(&arena, &bounds, IDS(2, 3, 4));
    assert_string_equal(objection(cluster, command), "");
}

#define assert_leaves(cluster, command, why) assert_contains(objection(cluster, command), why)

TEST(a_loss_covers_only_its_partitions)
{
    show(OFFLINE LOGS, ELECT);
    assert_leaves(OFFLINE LOGS "; p 1 replicas=1,2,3 isr=1" LOGS, ELECT,
                  "t-1 would lose data, and was not shown");
    assert_leaves("brokers 2,3; topic t min=1 id=2; p 0 replicas=1,2,3 isr=1" LOGS, ELECT, "was not shown");

    show(OFFLINE LOGS "; p 1 replicas=1,2,3 isr=1" LOGS, ELECT);
    assert_string_equal(objection(OFFLINE LOGS, ELECT), "");
}

TEST(a_loss_covers_only_its_winner)
{
    show(OFFLINE LOGS, ELECT);
    assert_leaves(OFFLINE LOGS, ELECT " --leader 2", "the records of broker 2, and not those of broker 3");
    assert_leaves("brokers 4; topic t min=1 id=1; p 0 replicas=1,2,3 isr=1",
                  "restart-empty --topic t --partition 0",
                  "the records of no broker, and not those of broker 3");
}

TEST(a_loss_covers_no_larger_one)
{
    show(OFFLINE "hwm=950 epoch=4" LOGS, ELECT);
    assert_leaves(OFFLINE "hwm=951 epoch=4" LOGS, ELECT, "at least 51 records");
    assert_string_equal(objection(OFFLINE "hwm=940 epoch=5" LOGS, ELECT), "");
    assert_leaves(OFFLINE "hwm=950 epoch=6" LOGS, ELECT, "may have had a leader since");
    assert_leaves(OFFLINE "epoch=4; copy 2 epoch=0 end=100 epochs=0:100; copy 3 epoch=0 end=899 epochs=0:899",
                  ELECT, "would end at offset 899, and not at 900");
    assert_leaves(OFFLINE "epoch=4; copy 2 epoch=0 end=910 epochs=0:910; copy 3 epoch=0 end=900 epochs=0:900",
                  ELECT " --leader 3", "would erase 10 records");
    assert_leaves(OFFLINE "epoch=4; copy 3 epoch=0 end=900 epochs=0:900", ELECT " --leader 3",
                  "cannot be read");
    assert_leaves(OFFLINE "epoch=4" LOGS, ELECT " --no-wait", "not wait for a broker");

    show(OFFLINE LOGS, ELECT);
    assert_leaves(OFFLINE "hwm=901" LOGS, ELECT, "at least 1 record");
}

TEST(where_no_record_is_kept_any_broker_may_lead)
{
    show("brokers 2; topic t min=1; p 0 replicas=1 isr=1", "restart-empty --topic t --partition 0");
    assert_string_equal(
        objection("brokers 3; topic t min=1; p 0 replicas=1 isr=1", "restart-empty --topic t --partition 0"),
        "");
}

TEST(neither_kind_covers_the_other)
{
    show(OFFLINE LOGS, ELECT);
    assert_leaves(DEGRADED "1000", EVACUATE, "would leave broker 1");
    assert_leaves("brokers 1,2; topic t min=1; p 0 leader=2 replicas=1,2 isr=1,2", "elect-preferred",
                  "move leaders");

    show(DEGRADED "1000", EVACUATE);
    assert_leaves(OFFLINE LOGS, ELECT, "would lose data");
    assert_string_equal(
        objection("brokers 1,2; topic u min=1; p 0 leader=2 replicas=1,2 isr=1,2", "elect-preferred"), "");
}

TEST(reassignments_keep_to_their_brokers)
{
    show(DEGRADED "1000", EVACUATE);
    assert_string_equal(objection("brokers 4;" DEGRADED "1000", EVACUATE " --to 4"), "");
    assert_leaves("brokers 5;" DEGRADED "1000", EVACUATE " --to 5", "copied to broker 5");
    assert_leaves("brokers 2,3,4; topic t min=1; p 0 replicas=2,4; copy 2 size=1", "evacuate --broker 4",
                  "would leave broker 4");
}

TEST(reassignments_keep_to_their_bytes_and_their_throttle)
{
    show(DEGRADED "4000000000", EVACUATE);
    assert_string_equal(objection(DEGRADED "5100000000", EVACUATE " --throttle 1MB"), "");
    assert_leaves(DEGRADED "5100000001", EVACUATE, "the limit is 5.1 GB");
    assert_leaves(DEGRADED "1", EVACUATE " --throttle 51MB", "the limit is 50 MB/s");
    assert_leaves("brokers 2,3; topic t min=1; p 0 leader=2 replicas=1,2 isr=2", EVACUATE, "cannot be read");
    assert_leaves(DEGRADED "1; p 1 leader=2 replicas=1,2 isr=2; copy 2 size=1", EVACUATE,
                  "2 replicas would be copied");

    spent = copy_amount_with(spent, plan_of(DEGRADED "1", EVACUATE));
    assert_leaves(DEGRADED "1", EVACUATE, "2 replicas would be copied in all, and the limit is 1");
}

TEST(the_factor_is_lowered_only_as_shown)
{
    show("brokers 2,3,4; topic t min=1; p 0 leader=2 replicas=1,5,2 isr=2; copy 2 size=1",
         "evacuate --broker 1,5");
    const char *short_of_brokers =
        "brokers 2,3; topic t min=1; p 0 leader=2 replicas=1,5,2 isr=2; copy 2 size=1";
    assert_leaves(short_of_brokers, "evacuate --broker 1,5", "leave t-0 with 2 replicas");
    show(short_of_brokers, "evacuate --broker 1,5");
}

TEST(min_isr_is_lowered_only_as_shown_and_may_be_put_back)
{
#define MIN_ISR(value)                                                                                       \
    "brokers 1,2,3; topic t min=" value " min.insync.replicas=" value "; p 0 replicas=1,2,3"
    show(DEGRADED "1", EVACUATE);
    assert_leaves(MIN_ISR("3"), "set-min-isr --topic t --value 2", "set min.insync.replicas of topic t to 2");

    show(MIN_ISR("3"), "set-min-isr --topic t --value 2");
    assert_leaves(MIN_ISR("3"), "set-min-isr --topic t --value 1", "of topic t to 1");
    assert_string_equal(objection(MIN_ISR("2"), "set-min-isr --topic t --value 3"), "");
    assert_leaves(MIN_ISR("2") " leader=1 isr=1,2", "set-min-isr --topic t --value 3",
                  "stops writes on 1 partition");
}

TEST(a_rewind_covers_only_its_group_and_offsets)
{
    show(AHEAD "group g state=Empty; commit t 0 offset=950 start=0 end=900", "rewind-group --group g");
    assert_leaves(AHEAD "group h state=Empty; commit t 0 offset=950 start=0 end=900",
                  "rewind-group --group h", "move group h on t-0");
    assert_leaves(AHEAD "cut t 0 offset=10; group g state=Empty; commit t 0 offset=960 start=0 end=900",
                  "rewind-group --group g", "from offset 960 to 10");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loss_covers_only_its_partitions),
        cmocka_unit_test(a_loss_covers_only_its_winner),
        cmocka_unit_test(a_loss_covers_no_larger_one),
        cmocka_unit_test(where_no_record_is_kept_any_broker_may_lead),
        cmocka_unit_test(neither_kind_covers_the_other),
        cmocka_unit_test(reassignments_keep_to_their_brokers),
        cmocka_unit_test(reassignments_keep_to_their_bytes_and_their_throttle),
        cmocka_unit_test(the_factor_is_lowered_only_as_shown),
        cmocka_unit_test(min_isr_is_lowered_only_as_shown_and_may_be_put_back),
        cmocka_unit_test(a_rewind_covers_only_its_group_and_offsets),
    };
    return cmocka_run_group_tests(tests, NULL, end);
}
