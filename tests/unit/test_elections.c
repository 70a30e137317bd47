/* The cuts that the poller journals for elections that no plan made. */
#include "unit.h"

#include "journal/state.h"
#include "model/start_risks.h"
#include "sources/poller/elections.h"
#include "support/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#define CLUSTER "test-cluster"
#define TOPIC "cluster elr; brokers 2,3; topic t min=1;"
#define UNCLEAN "cluster elr; topic t min=1 unclean.leader.election.enable=true;"
#define OFFLINE TOPIC "p 0 replicas=1,2 isr= elr=1 epoch=1 hwm=350;"
#define ELECTED TOPIC "p 0 replicas=1,2 leader=2 isr=2 epoch=2;"

static Arena arena;
static const char *folder;
static Elections *console;
static JournalState *journalled;

static int begin(void **state __attribute__((unused)))
{
    folder = mkdtemp(arena_strdup(&arena, "/tmp/kmedic-test-XXXXXX"));
    console = elections_new(folder);
    journalled = journal_state_open(folder, CLUSTER);
    return folder == NULL;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int end(void **state __attribute__((unused)))
{
    elections_free(console);
    journal_state_close(journalled);
    int failed = nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&arena);
    return failed;
}

/* All of it was read at that second. */
static Snapshot *scan(const char *text, int second)
{
    Snapshot *snapshot = fixture(text);
    snapshot->at += (int64_t)second * 1000;
    for (Part part = 0; part < PART_COUNT; part++)
        snapshot->parts[part].at = snapshot->at;
    FOR_EACH (Partition, partition, snapshot->partitions)
        if (partition->detail)
            FOR_EACH (ReplicaLog, log, partition->detail->logs)
                log->read_at = snapshot->at;
    return snapshot;
}

/* How many cuts the journal has afterwards. */
static size_t see(Elections *elections, const char *before, const char *after, int second)
{
    Snapshot *previous = scan(before, second - 1), *snapshot = scan(after, second);
    elections_see(elections, snapshot, previous);
    snapshot_release(previous);
    snapshot_release(snapshot);
    assert_true(journal_state_update(journalled, NULL));
    return journal_state_past(journalled)->truncations.count;
}

static const Truncation *first_truncation(void)
{
    return journal_state_past(journalled)->truncations.items;
}

static size_t erased_by_start(const char *text, int second)
{
    Snapshot *snapshot = scan(text, second);
    journal_state_record_rejoined(journalled, snapshot);
    journal_state_fill(journalled, snapshot);
    size_t count = start_risks(&arena, snapshot, IDS(1)).at_risk.count;
    snapshot_release(snapshot);
    return count;
}

TEST(two_consoles_journal_an_election_once)
{
    const char *before = OFFLINE "copy 2 end=100 epoch=0; group g; commit t 0 offset=340";
    Elections *other = elections_new(folder);
    assert_int_equal(see(console, before, ELECTED, 1), 1);
    assert_int_equal(see(other, before, ELECTED, 9), 1);
    elections_free(other);
    assert_string_equal(first_truncation()->plan, "");
    assert_int_equal(first_truncation()->offset, 100);
    assert_int_equal(first_truncation()->groups.count, 1);
    assert_int_equal(erased_by_start(ELECTED, 10), 1);
}

TEST(the_offset_and_the_groups_follow_once_they_are_read)
{
    assert_int_equal(see(console, OFFLINE, ELECTED, 1), 1);
    assert_int_equal(first_truncation()->offset, UNKNOWN);
    assert_int_equal(
        see(console, ELECTED,
            ELECTED "copy 2 end=100 epoch=0 epochs=0:100; group g; commit t 0 offset=340 end=100", 2),
        1);
    assert_int_equal(first_truncation()->offset, 100);
    assert_int_equal(first_truncation()->groups.count, 1);
}

TEST(a_return_does_not_excuse_a_later_election)
{
    const char *again = TOPIC "p 0 replicas=1,2 leader=2 isr=2 epoch=6";
    see(console, OFFLINE, ELECTED, 1);
    erased_by_start("brokers 1,2; topic t; p 0 replicas=1,2 epoch=3", 5);
    assert_int_equal(erased_by_start(ELECTED, 6), 0);
    assert_int_equal(see(console, TOPIC "p 0 replicas=1,2 isr= elr=1 epoch=5", again, 100), 2);
    assert_int_equal(erased_by_start(again, 101), 1);
}

TEST(kafka_may_elect_with_no_outage_between)
{
    assert_int_equal(
        see(console, UNCLEAN "brokers 1,2; p 0 replicas=1,2 leader=1 isr=1 epoch=1 hwm=350",
            UNCLEAN "brokers 2; p 0 replicas=1,2 leader=2 isr=2 epoch=2; copy 2 end=100 epoch=0 epochs=0:100",
            1),
        1);
}

TEST(a_leader_may_come_back_empty)
{
    assert_int_equal(
        see(console, OFFLINE, "brokers 1; topic t; p 0 replicas=1,2 leader=1 isr=1 epoch=2; copy 1 end=0", 1),
        1);
    assert_int_equal(first_truncation()->offset, 0);
    assert_true(ids_equal(first_truncation()->absent, IDS(2)));
}

TEST(clean_elections_are_no_truncations)
{
    const char *whole =
        UNCLEAN "brokers 2; p 0 replicas=1,2 leader=2 isr=2 epoch=2; copy 2 end=350 epoch=0 epochs=0:350";
    const char *before[] = {
        UNCLEAN "brokers 1,2; p 0 replicas=1,2 epoch=1 hwm=350",
        UNCLEAN "brokers 1,2; p 0 replicas=1,2 leader=1 isr=1 epoch=1 hwm=350", /* it caught up unseen */
        UNCLEAN "brokers 3; p 0 replicas=1,2 isr= elr=1,2 epoch=1 hwm=350",
        UNCLEAN "brokers 3; p 0 replicas=1,2 isr=2 epoch=1 hwm=350",
        UNCLEAN "brokers 3; p 0 replicas=1,2 isr= epoch=1 hwm=350", /* its ELR was not read */
    };
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        assert_int_equal(see(console, before[i], whole, 1), 0);
        assert_int_equal(see(console, whole, whole, 10), 0);
    }
}

static void write_election_plan(Journal *journal)
{
    JsonWriter json;
    journal_begin(&json, ENTRY_CONFIRMED, "p1");
    json_begin_object(&json, "document");
    json_begin_array(&json, "partitions");
    json_begin_object(&json, NULL);
    json_put_string(&json, "topic", "t");
    json_put_int(&json, "partition", 0);
    json_put_int(&json, "leader_epoch", 1);
    json_end_object(&json);
    json_end_array(&json);
    json_end_object(&json);
    assert_true(journal_append(journal, &json, NULL));
    journal_begin(&json, ENTRY_INTENT, "p1");
    json_put_string(&json, "request", "elect-unclean");
    json_put_ids(&json, "rows", IDS(0));
    assert_true(journal_append(journal, &json, NULL));
}

TEST(a_plans_election_is_left_to_the_plan)
{
    Journal *journal = journal_open(folder, CLUSTER);
    write_election_plan(journal);
    assert_int_equal(see(console, OFFLINE, ELECTED, 1), 0);

    JsonWriter json;
    journal_begin(&json, ENTRY_FINISHED, "p1");
    json_put_string(&json, "outcome", "unchanged");
    assert_true(journal_append(journal, &json, NULL));
    assert_int_equal(see(console, OFFLINE, ELECTED, 2), 1);
    journal_close(journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(two_consoles_journal_an_election_once, begin, end),
        cmocka_unit_test_setup_teardown(the_offset_and_the_groups_follow_once_they_are_read, begin, end),
        cmocka_unit_test_setup_teardown(a_return_does_not_excuse_a_later_election, begin, end),
        cmocka_unit_test_setup_teardown(kafka_may_elect_with_no_outage_between, begin, end),
        cmocka_unit_test_setup_teardown(a_leader_may_come_back_empty, begin, end),
        cmocka_unit_test_setup_teardown(clean_elections_are_no_truncations, begin, end),
        cmocka_unit_test_setup_teardown(a_plans_election_is_left_to_the_plan, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
