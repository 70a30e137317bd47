#include "model/whatif.h"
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

#define QUORUM "; quorum leader=101; voter 101; voter 102; voter 103"

static WhatIf after(const char *text, Change change)
{
    WhatIf result;
    Error error;
    assert_true(whatif(given(text), change, &arena, &result, &error));
    return result;
}

#define STOP(...) ((Change){.stop = IDS(__VA_ARGS__)})
#define START(...) ((Change){.start = IDS(__VA_ARGS__)})

TEST(a_stop_is_counted_as_status_would_count_it)
{
    WhatIf result =
        after("brokers 1,2,3; topic a min=2; p 0 replicas=1,2,3; topic b min=3; p 0 replicas=1,2,3;"
              "topic c min=1; p 0 replicas=1; p 1 replicas=2" QUORUM,
              STOP(1));
    assert_memory_equal(&result.after, &((Counts){4, 1, 2, 1, 2}), sizeof(Counts));
    assert_int_equal(result.safety, SAFETY_UNSAFE);
    assert_string_equal(result.summary, "not safe to stop broker 1: c-0 would go offline");
    assert_contains(doc_text(&result.doc), "Would refuse acks=all writes: b-0.");
}

TEST(only_harm_that_the_stop_adds_counts)
{
    const char *text = "brokers 1,2,3,4; topic a min=3; p 0 replicas=1,2,3 leader=1 isr=1,2" QUORUM;
    assert_int_equal(after(text, STOP(3)).safety, SAFETY_SAFE);
    assert_int_equal(after(text, STOP(2)).safety, SAFETY_UNSAFE);
}

TEST(a_rack_takes_its_voters_with_it)
{
    WhatIf result =
        after("broker 1 rack=a; broker 2 rack=a; broker 3 rack=b; quorum leader=1; voter 1; voter 2; voter 3",
              (Change){.stop_rack = "a"});
    assert_ids(result.stopped, "1,2");
    assert_int_equal(result.quorum, QUORUM_NO_LEADER);
    assert_int_equal(result.safety, SAFETY_UNSAFE);
}

TEST(a_voter_may_stop_only_while_the_rest_are_a_majority)
{
    WhatIf result = after(QUORUM, STOP(101));
    assert_int_equal(result.safety, SAFETY_SAFE);
    assert_int_equal(result.quorum, QUORUM_DEGRADED);
    assert_int_equal(after(QUORUM " silent fetched=9", STOP(102)).safety, SAFETY_UNSAFE);
    assert_int_equal(after(QUORUM " silent fetched=9", START(103)).quorum, QUORUM_HEALTHY);
    assert_int_equal(after(QUORUM " silent fetched=1", STOP(102)).safety, SAFETY_UNKNOWN);
    assert_int_equal(after(QUORUM " lag=99 caught_up=60", STOP(102)).safety, SAFETY_UNKNOWN);
}

TEST(what_was_not_seen_is_not_safe)
{
    assert_int_equal(after("gap hidden; brokers 1" QUORUM, STOP(1)).safety, SAFETY_UNKNOWN);
    assert_int_equal(after("brokers 1,2; topic a; p 0 replicas=1,2" QUORUM, STOP(1)).safety, SAFETY_UNKNOWN);
    assert_int_equal(
        after("brokers 1; broker 2 unreachable; topic a min=1; p 0 replicas=1,2" QUORUM, STOP(1)).safety,
        SAFETY_UNKNOWN);
    assert_int_equal(after("brokers 1", STOP(1)).safety, SAFETY_UNKNOWN);
    assert_int_equal(after("cluster zookeeper; brokers 1", STOP(1)).safety, SAFETY_SAFE);
}

TEST(an_automatic_unclean_election_is_not_safe)
{
    WhatIf result = after("brokers 1,2; topic a min=1 unclean.leader.election.enable=true; p 0 replicas=1,2 "
                          "leader=1 isr=1" QUORUM,
                          STOP(1));
    assert_string_equal(result.summary, "not safe to stop broker 1: a-0 would lose records");
    result =
        after("cluster elr; broker 4 down; brokers 1,2; topic a min=2; p 0 replicas=1,2 isr= elr= last=1;"
              "copy 1 end=0; copy 2 epoch=0 end=9" QUORUM,
              START(4));
    assert_string_equal(result.summary, "not safe to start broker 4: a-0 would lose records");
}

TEST(a_start_restores_only_what_awaits_it)
{
    const char *text = "brokers 3; topic a min=2; p 0 replicas=1,2,3 isr=1; p 1 replicas=1,2,3 isr=2;"
                       "p 2 replicas=1,2,3 isr= elr=1,2; p 3 replicas=1,2,3 leader=3 isr=3" QUORUM;
    WhatIf result = after(text, START(1));
    assert_memory_equal(&result.after, &((Counts){4, 2, 2, 0, 2}), sizeof(Counts));
    assert_contains(doc_text(&result.doc), "stopped cleanly: a-2.");
    result = after(text, START(1, 2));
    assert_memory_equal(&result.after, &((Counts){4, 0, 0, 0, 0}), sizeof(Counts));
    assert_int_equal(result.safety, SAFETY_SAFE);
}

TEST(a_change_must_name_what_exists)
{
    const Change bad[] = {
        STOP(9), {.stop_rack = "z"}, {.stop = IDS(1), .start = IDS(1)}, {.stop_rack = NULL}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        WhatIf result;
        Error error;
        assert_false(whatif(given("brokers 1"), bad[i], &arena, &result, &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_is_counted_as_status_would_count_it),
        cmocka_unit_test(only_harm_that_the_stop_adds_counts),
        cmocka_unit_test(a_rack_takes_its_voters_with_it),
        cmocka_unit_test(a_voter_may_stop_only_while_the_rest_are_a_majority),
        cmocka_unit_test(what_was_not_seen_is_not_safe),
        cmocka_unit_test(an_automatic_unclean_election_is_not_safe),
        cmocka_unit_test(a_start_restores_only_what_awaits_it),
        cmocka_unit_test(a_change_must_name_what_exists),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
