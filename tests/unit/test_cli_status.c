#include "unit.h"

#include "cli/status.h"
#include "support/fixture.h"

#define QUORUM "quorum leader=101 epoch=3; voter 101;"
#define OUTAGE                                                                                               \
    QUORUM "brokers 2,3; topic orders min=2; p 0 replicas=2,3; p 1 leader=2 replicas=1,2,3 isr=2,3;"         \
           "p 2 leader=3 replicas=1,3 isr=3; p 3 replicas=1,2 isr=1"

static void assert_verdict(const char *cluster, ClusterVerdict wanted)
{
    Arena arena = {0};
    Snapshot *snapshot = fixture(cluster);
    assert_int_equal(analysis_of(&arena, snapshot).verdict, wanted);
    snapshot_release(snapshot);
    arena_free(&arena);
}

TEST(the_verdict_is_the_worst_finding_and_ignores_advice)
{
    assert_verdict(QUORUM "brokers 1,2,3; topic t min=2; p 0 replicas=1,2,3", CLUSTER_OK);
    assert_verdict(QUORUM "brokers 1,2,3; topic t min=2; p 0 leader=2 replicas=1,2,3 isr=1,2,3", CLUSTER_OK);
    assert_verdict(QUORUM "brokers 2,3; topic t min=1; p 0 leader=2 replicas=1,2,3 isr=2,3", CLUSTER_WARNING);
    assert_verdict(OUTAGE, CLUSTER_CRITICAL);
}

TEST(a_partial_view_is_never_ok)
{
    assert_verdict(QUORUM "gap filtered; brokers 1,2,3; topic t min=2; p 0 replicas=1,2,3", CLUSTER_UNKNOWN);
    assert_verdict(QUORUM "brokers 1,2,3; topic t; p 0 replicas=1,2,3", CLUSTER_UNKNOWN);
    assert_verdict("failed quorum; brokers 1,2,3; topic t min=2; p 0 replicas=1,2,3", CLUSTER_UNKNOWN);
    assert_verdict("gap filtered;" OUTAGE, CLUSTER_CRITICAL);
}

TEST(a_console_doubts_what_failed_and_not_what_is_still_being_read)
{
    static const struct {
        const char *cluster;
        ClusterVerdict verdict;
    } cases[] = {
        {QUORUM "unknown ISR; brokers 1; topic t; p 0 replicas=1", CLUSTER_OK},
        {QUORUM "failed ISR; brokers 1; topic t; p 0 replicas=1", CLUSTER_UNKNOWN},
        {QUORUM "failed journal; brokers 1; topic t min=1; p 0 replicas=1", CLUSTER_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Snapshot *snapshot = fixture(cases[i].cluster);
        Analysis analysis = analysis_of(&snapshot->arena, snapshot);
        assert_int_equal(verdict_while_polling(&analysis), cases[i].verdict);
        snapshot_release(snapshot);
    }
}

TEST(the_text_leads_with_how_bad_it_is)
{
    Arena arena = {0};
    Snapshot *snapshot = fixture("failed moves;" OUTAGE);
    Analysis analysis = analysis_of(&arena, snapshot);
    Doc doc = {.arena = &arena};
    status_explain(&analysis, false, &doc);
    assert_string_equal(doc.lines.items[0].text,
                        "CRITICAL: 1 offline, 1 under min ISR, 2 under-replicated, of 4 partitions");
    assert_contains(doc_text(&doc), "Not checked\n  reassignments: ");
    assert_contains(doc_text(&doc), "Brokers: 2 of 3 up");
    assert_contains(doc_text(&doc),
                    "NEEDS BROKER\n  orders-3   offline           none    1x 2-     0    2    1\n");
    assert_null(strstr(doc_text(&doc), "orders-0"));
    snapshot_release(snapshot);
    arena_free(&arena);
}

TEST(what_is_not_known_is_null)
{
    Arena arena = {0};
    Snapshot *snapshot =
        fixture("cluster zookeeper; brokers 2; topic t; p 0 replicas=1 isr=1; p 1 replicas=2");
    Analysis analysis = analysis_of(&arena, snapshot);
    JsonWriter json = {0};
    json_begin_object(&json, NULL);
    status_json(&analysis, false, &json);
    json_end_object(&json);
    assert_contains(json.out.data, "\"under_min_isr\":null");
    assert_contains(json.out.data, "\"quorum\":null");
    assert_contains(json.out.data, "\"state\":\"offline\",\"leader\":null");
    buf_free(&json.out);
    snapshot_release(snapshot);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_verdict_is_the_worst_finding_and_ignores_advice),
        cmocka_unit_test(a_partial_view_is_never_ok),
        cmocka_unit_test(a_console_doubts_what_failed_and_not_what_is_still_being_read),
        cmocka_unit_test(the_text_leads_with_how_bad_it_is),
        cmocka_unit_test(what_is_not_known_is_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
