#include "actions/planning/reassignment_text.h"
#include "base/clock.h"
#include "base/text.h"
#include "support/drafting.h"
#include "support/fixture.h"
#include "unit.h"

#define EVACUATE "evacuate --broker 1"
#define ONE_LOST "topic orders min=1; p 0 replicas=2,1 leader=2 isr=2; copy 2 size=500000000;"

static IdList first_target(const Draft *result)
{
    assert_drafted(result);
    return result->plan->rows.items[0].replicas;
}

TEST(only_the_lost_replica_is_replaced_in_its_place)
{
    const Draft *result =
        draft("brokers 2,3,4; topic orders; p 0 replicas=2,1,3 leader=2 isr=2,3; p 1 replicas=2,3", EVACUATE);
    assert_ids(first_target(result), "2,4,3");
    assert_int_equal(result->plan->rows.count, 1);
    assert_int_equal(result->plan->throttle, 50000000);
    assert_string_equal(result->plan->confirm, "move 1 replica off broker 1");
    assert_contains(result->text, "sizes could not be read");
}

TEST(a_live_broker_is_drained)
{
    assert_ids(first_target(draft("brokers 1,2; topic orders; p 0 replicas=1", EVACUATE)), "2");
}

TEST(racks_come_before_load)
{
    const char *cluster =
        "broker 2 rack=a; broker 3 rack=a; broker 4 rack=b;" ONE_LOST "p 1 replicas=4; p 2 replicas=4";
    assert_ids(first_target(draft(cluster, EVACUATE)), "2,4");
    const Draft *result = draft(cluster, EVACUATE " --to 3");
    assert_ids(first_target(result), "2,3");
    assert_contains(result->text, "will share a rack");
}

TEST(an_unfit_broker_is_never_a_target)
{
    const char *cluster = "broker 2; broker 3 down; broker 4 unreachable; broker 5; dir /a offline;"
                          "broker 6; dir /a offline; dir /b;" ONE_LOST "p 1 replicas=6";
    assert_ids(first_target(draft(cluster, EVACUATE)), "2,6");
    assert_fails(draft(cluster, EVACUATE " --to 3,6"), STATUS_REFUSED, "broker 3 is down");
    assert_fails(draft(cluster, EVACUATE " --to 4"), STATUS_REFUSED, "does not answer");
    assert_fails(draft(cluster, EVACUATE " --to 5"), STATUS_REFUSED, "only failed log directories");
    assert_fails(draft(cluster, EVACUATE " --to 2"), STATUS_REFUSED, "already has a replica");
}

TEST(disks_are_not_filled)
{
    const char *cluster = "broker 2; broker 3; dir /a total=9000000000 usable=400000000;"
                          "broker 4; dir /a total=9000000000 usable=900000000;"
                          "broker 5; dir /a total=9000000000 usable=8000000000;" ONE_LOST "p 1 replicas=5";
    assert_ids(first_target(draft(cluster, EVACUATE)), "2,5");
    assert_contains(draft(cluster, EVACUATE " --to 4")->text, "broker 4 will be over 85% full");
    assert_fails(draft(cluster, EVACUATE " --to 3"), STATUS_REFUSED, "disk space");
}

TEST(what_cannot_move_is_skipped_with_its_reason)
{
    const char *cluster = "brokers 2,3,4;" ONE_LOST "p 1 replicas=1,2 isr=1;"
                          "p 2 replicas=2,3,1 leader=2 isr=2 adding=3 removing=1;"
                          "p 3 replicas=2,1,5 leader=2 isr=2;"
                          "p 4 replicas=2,1,3 leader=2 isr=2 offline=1,3;"
                          "p 5 replicas=1,2,3,4 leader=2 isr=2,3,4";
    static const char *const reasons[] = {"it is offline", "already being reassigned",
                                          "evacuate --broker 1,5", "failed log directory on broker 3",
                                          "already has a replica"};
    const Draft *result = draft(cluster, EVACUATE);
    assert_int_equal(result->plan->rows.count, 1);
    assert_int_equal(result->plan->skipped.count, COUNT_OF(reasons));
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        assert_contains(result->plan->skipped.items[i].reason, reasons[i]);
    assert_string_equal(draft(cluster, "evacuate --broker 5,1")->plan->confirm,
                        "move 3 replicas off brokers 1 and 5");
    assert_fails(draft("failed moves; brokers 2,3;" ONE_LOST, EVACUATE), STATUS_REFUSED,
                 "reassignments are not known");
}

TEST(the_most_at_risk_go_first)
{
    const Draft *result = draft("brokers 2,3,4; topic a min=1; p 0 replicas=1,2,3 leader=2 isr=2,3;"
                                "p 1 replicas=1,2 leader=2 isr=2; copy 2 size=9;"
                                "p 2 replicas=1,2 leader=2 isr=2; copy 2 size=1;"
                                "topic b min=2; p 3 replicas=1,2,3 leader=2 isr=2; copy 2 size=99",
                                EVACUATE);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(result->plan->rows.items[i].partition, 3 - i);
    assert_contains(result->text, "A replica that stays in b-3 is out of sync");
}

TEST(the_busiest_broker_sets_the_time)
{
    const Draft *result =
        draft("brokers 2,3,4;" ONE_LOST "p 1 replicas=2,1 leader=2 isr=2; copy 2 size=700000000",
              EVACUATE " --throttle 10MB");
    assert_int_equal(reassignment_duration(result->plan), MINUTES(2));
    assert_contains(result->text, "This copies 1.2 GB: at least 2 min at 10 MB/s");
    assert_contains(result->text, "--throttle 10000000");
}

TEST(counts_leaders_and_bytes_even_out)
{
    Buf cluster = {0};
    buf_puts(&cluster, "brokers 2,3,4,5; topic orders;");
    for (int i = 0; i < 60; i++)
        buf_printf(&cluster, "p %d replicas=%s leader=2 isr=2; copy 2 size=%d;", i, i % 2 ? "1,2" : "2,1",
                   i % 10 < 2 ? 9000 : 1000);
    int64_t replicas[6] = {0}, leads[6] = {0}, bytes[6] = {0};
    const Draft *result = draft(cluster.data, EVACUATE);
    FOR_EACH (const PlanRow, row, result->plan->rows) {
        bool first = row->before.ids[0] == 1;
        int32_t target = row->replicas.ids[!first];
        replicas[target]++;
        leads[target] += first;
        bytes[target] += row->bytes;
    }
    for (int broker = 3; broker <= 5; broker++) {
        assert_in_range(replicas[broker], 19, 21);
        assert_in_range(leads[broker], 9, 11);
        assert_in_range(bytes[broker], 50000, 54000);
    }
    buf_free(&cluster);
}

static uint32_t roll(uint64_t *seed, uint32_t sides)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * sides >> 32);
}

/* Brokers 1 and 2 are down. */
static Snapshot *random_cluster(uint64_t seed, uint32_t brokers, int32_t partitions)
{
    static const char *const racks[] = {NULL, "a", "b", "c", "d"};
    Snapshot *snapshot = fixture("");
    uint32_t rack_count = roll(&seed, COUNT_OF(racks));
    for (int32_t id = 1; id <= (int32_t)brokers; id++)
        snapshot_add_broker(snapshot, id, id <= 2 ? BROKER_DOWN : BROKER_UP)->rack =
            rack_count ? racks[1 + roll(&seed, rack_count)] : NULL;
    snapshot_add_topic(snapshot, "orders", (Uuid){0});
    for (int32_t index = 0; index < partitions; index++) {
        int32_t ids[4], isr[4];
        IdList replicas = {ids, 0}, in_sync = {isr, 0};
        for (size_t factor = 1 + roll(&seed, 4); replicas.count < factor;) {
            int32_t id = 1 + (int32_t)roll(&seed, brokers);
            if (ids_contain(replicas, id))
                continue;
            ids[replicas.count++] = id;
            if (id > 2)
                isr[in_sync.count++] = id;
        }
        snapshot_add_partition(snapshot, index, in_sync.count ? isr[0] : NO_NODE, replicas, in_sync);
    }
    snapshot_index(snapshot, BROKER_DOWN);
    return snapshot;
}

static bool rack_is_taken(const Snapshot *snapshot, IdList replicas, int32_t broker, int32_t except)
{
    const char *rack = snapshot_broker(snapshot, broker)->rack;
    FOR_EACH_ID (other, replicas)
        if (other != except && rack && text_equal(snapshot_broker(snapshot, other)->rack, rack))
            return true;
    return false;
}

static void check_row(const Snapshot *snapshot, const PlanRow *row)
{
    assert_int_equal(row->replicas.count, MIN_OF(row->before.count, snapshot->brokers.count - 2));
    assert_int_equal(ids_repeated(row->replicas), NO_NODE);
    assert_true(ids_subset(row->isr, row->replicas));
    for (size_t i = 0; i < row->before.count && row->replicas.count == row->before.count; i++) {
        int32_t now = row->replicas.ids[i];
        assert_int_equal(snapshot_broker(snapshot, now)->state, BROKER_UP);
        if (row->before.ids[i] > 2) {
            assert_int_equal(now, row->before.ids[i]);
        } else if (rack_is_taken(snapshot, row->replicas, now, now)) {
            FOR_EACH (const Broker, other, snapshot->brokers)
                assert_true(other->state != BROKER_UP ||
                            rack_is_taken(snapshot, row->replicas, other->id, now));
        }
    }
}

/* Returns how many partitions were moved. */
static size_t check_cluster(const Snapshot *snapshot)
{
    size_t affected = 0, movable = 0;
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        bool hit = partition->isr_count < partition->replica_count;
        affected += hit;
        movable += hit && partition->isr_count > 0 && partition->isr_count < snapshot->brokers.count - 2;
    }
    const Draft *result = draft_on(snapshot, "evacuate --broker 1,2");
    assert_drafted(result);
    assert_int_equal(result->plan->rows.count, movable);
    assert_int_equal(result->plan->skipped.count, affected - movable);
    FOR_EACH (const PlanRow, row, result->plan->rows)
        check_row(snapshot, row);
    return movable;
}

static ShortText id_without_time(const Snapshot *snapshot, const char *command)
{
    Plan *plan = draft_on(snapshot, command)->plan;
    plan->created = 0;
    plan_seal(plan);
    ShortText id = {0};
    memcpy(id.text, plan->id, strlen(plan->id));
    return id;
}

TEST(random_clusters_keep_every_rule)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        Snapshot *snapshot = random_cluster(seed, 4 + seed % 9, 60);
        assert_true(check_cluster(snapshot) > 0);
        assert_string_equal(id_without_time(snapshot, EVACUATE ",2").text,
                            id_without_time(snapshot, EVACUATE ",2").text);
        snapshot_release(snapshot);
    }
}

static void check_resized_row(const Snapshot *snapshot, const PlanRow *row, size_t factor)
{
    assert_int_equal(row->replicas.count, factor);
    assert_int_equal(ids_repeated(row->replicas), NO_NODE);
    assert_true(ids_subset(row->before, row->replicas) || ids_subset(row->replicas, row->before));
    assert_true(ids_contain(row->replicas, row->leader_before));
    FOR_EACH_ID (broker, row->replicas) {
        assert_int_equal(snapshot_broker(snapshot, broker)->state, BROKER_UP);
        if (!ids_contain(row->before, broker) && rack_is_taken(snapshot, row->replicas, broker, broker))
            FOR_EACH (const Broker, other, snapshot->brokers)
                assert_true(other->state != BROKER_UP ||
                            rack_is_taken(snapshot, row->replicas, other->id, broker));
    }
}

TEST(random_clusters_keep_them_when_the_factor_changes)
{
    static const char *const commands[] = {"set-replication --topic orders --factor 2",
                                           "set-replication --topic orders --factor 3"};
    for (uint64_t seed = 0; seed < 100; seed++) {
        Snapshot *snapshot = random_cluster(seed, 6 + seed % 7, 60);
        const char *command = commands[seed % 2];
        const Draft *result = draft_on(snapshot, command);
        assert_drafted(result);
        assert_true(result->plan->rows.count > 0);
        FOR_EACH (const PlanRow, row, result->plan->rows)
            check_resized_row(snapshot, row, 2 + seed % 2);
        assert_string_equal(id_without_time(snapshot, command).text, id_without_time(snapshot, command).text);
        snapshot_release(snapshot);
    }
}

TEST(a_large_cluster_keeps_them_too)
{
    Snapshot *snapshot = random_cluster(1, 100, 200000);
    assert_true(check_cluster(snapshot) > 6000);
    snapshot_release(snapshot);
}

TEST(dead_replicas_that_no_broker_can_take_are_dropped)
{
    const Draft *result =
        draft("brokers 3,4; topic t min=2; p 0 replicas=1,2,3 leader=3 isr=3", EVACUATE ",2");
    assert_ids(first_target(result), "4,3");
    assert_string_equal(result->plan->confirm, "drop 1 and move 1 replica off brokers 1 and 2");
    assert_contains(result->text, "Too few brokers can take the dead replicas of t-0");
    assert_fails(draft("brokers 3; topic t min=2; p 0 replicas=1,2,3 leader=3 isr=3", EVACUATE ",2"),
                 STATUS_REFUSED, "add a broker");
}

TEST(a_live_replica_is_never_dropped_without_a_replacement)
{
    assert_ids(first_target(
                   draft("brokers 2,3,4; topic t min=2; p 0 replicas=1,3,2 leader=3 isr=2,3", EVACUATE ",2")),
               "3,4");
    assert_fails(draft("brokers 1,2,3,4; topic t min=2; p 0 replicas=1,2,3", EVACUATE ",2"), STATUS_REFUSED,
                 "add a broker");
    assert_fails(draft("brokers 1,2,3,4; topic t min=1; p 0 replicas=1,2,3 leader=3 isr=3", EVACUATE ",2"),
                 STATUS_REFUSED, "add a broker");
}

TEST(a_cordoned_broker_is_emptied_and_never_filled)
{
    const char *cluster =
        "broker 1; dir /a cordoned; broker 2; broker 3; dir /a cordoned; dir /b offline;"
        "broker 4; dir /a cordoned; dir /b; topic t min=1; p 0 replicas=1,2; p 1 replicas=4";
    assert_ids(first_target(draft(cluster, EVACUATE)), "4,2");
    assert_fails(draft(cluster, EVACUATE " --to 3"), STATUS_REFUSED, "broker 3 is cordoned");
}

TEST(with_no_spare_broker_only_the_operator_lowers_the_factor)
{
    const char *cluster = "brokers 3; topic t min=1; p 0 leader=3 replicas=1,2,3 isr=3;"
                          "p 1 leader=3 replicas=3,1 isr=3";
    assert_fails(draft(cluster, "evacuate --broker 1,2"), STATUS_REFUSED, "--lower-factor drops");
    const Draft *result = draft(cluster, "evacuate --broker 1,2 --lower-factor");
    assert_drafted(result);
    assert_string_equal(result->plan->confirm, "drop 3 replicas on brokers 1 and 2");
    assert_ids(result->plan->rows.items[0].replicas, "3");
    assert_contains(result->text, "stays a finding");

    result = draft(cluster, "evacuate --broker 1,2 --lower-factor --only t:1");
    assert_drafted(result);
    assert_string_equal(result->plan->confirm, "drop 1 replica on brokers 1 and 2");
    assert_fails(draft("brokers 1,2; topic t min=1; p 0 replicas=1,2", "evacuate --broker 1 --lower-factor"),
                 STATUS_REFUSED, "add a broker");
}

TEST(a_partition_that_refuses_writes_goes_before_one_with_a_single_replica)
{
    const Draft *result = draft("brokers 2,3,4; topic a min=1; p 0 leader=2 replicas=1,2 isr=2;"
                                "topic b min=3; p 0 leader=2 replicas=1,2,3 isr=2,3",
                                "evacuate --broker 1");
    assert_drafted(result);
    assert_string_equal(result->plan->rows.items[0].topic, "b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_lost_replica_is_replaced_in_its_place),
        cmocka_unit_test(a_live_broker_is_drained),
        cmocka_unit_test(racks_come_before_load),
        cmocka_unit_test(an_unfit_broker_is_never_a_target),
        cmocka_unit_test(disks_are_not_filled),
        cmocka_unit_test(what_cannot_move_is_skipped_with_its_reason),
        cmocka_unit_test(the_most_at_risk_go_first),
        cmocka_unit_test(the_busiest_broker_sets_the_time),
        cmocka_unit_test(counts_leaders_and_bytes_even_out),
        cmocka_unit_test(random_clusters_keep_every_rule),
        cmocka_unit_test(random_clusters_keep_them_when_the_factor_changes),
        cmocka_unit_test(a_large_cluster_keeps_them_too),
        cmocka_unit_test(dead_replicas_that_no_broker_can_take_are_dropped),
        cmocka_unit_test(a_live_replica_is_never_dropped_without_a_replacement),
        cmocka_unit_test(a_cordoned_broker_is_emptied_and_never_filled),
        cmocka_unit_test(with_no_spare_broker_only_the_operator_lowers_the_factor),
        cmocka_unit_test(a_partition_that_refuses_writes_goes_before_one_with_a_single_replica),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
