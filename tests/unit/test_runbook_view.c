/* Steps' states as the cluster changes and people mark them. */
#include "unit.h"

#include "base/clock.h"
#include "base/json_read.h"
#include "journal/journal.h"
#include "support/fixture.h"
#include "support/runbooks.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#define BROKERS "broker 2 rack=a; broker 3 rack=b; broker 4 rack=c;"
#define ORDERS "topic orders min=2; p 0 leader=2 replicas=1,2,3 isr=2,3;"
#define SURVIVORS "p 1 replicas=1,2,3 isr=1 hwm=9500; copy 2 epoch=4 end=1000; copy 3 epoch=4 end=9000;"
#define OUTAGE BROKERS ORDERS SURVIVORS
#define CUT "cut orders 1 offset=9000;"
#define ELECTED BROKERS ORDERS "p 1 leader=3 replicas=1,2,3 isr=3;" CUT
#define MOVED BROKERS "topic orders min=2; p 0 leader=2 replicas=4,2,3 isr=2,3,4; p 1 replicas=4,2,3;" CUT
#define HEALTHY BROKERS "topic orders min=2; p 0 replicas=4,2,3; p 1 replicas=4,2,3;"

typedef struct Scene {
    Library *library;
    const Runbook *runbook;
    char folder[32];
    Marks *marks;
    RunbookView *view;
} Scene;

static int set_up(void **state)
{
    Scene *scene = *state = calloc(1, sizeof *scene);
    *scene = (Scene){.folder = "/tmp/kmedic-marks-XXXXXX"};
    assert_non_null(mkdtemp(scene->folder));
    scene->library = library_open(scene->folder, test_catalog());
    scene->runbook = library_find(scene->library, "broker-loss");
    scene->marks = progress_open(scene->folder, "test-cluster");
    return scene->runbook ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int tear_down(void **state)
{
    Scene *scene = *state;
    runbook_view_free(scene->view);
    progress_close(scene->marks);
    library_close(scene->library);
    int failed = nftw(scene->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(scene);
    return failed;
}

/* What a console does with each snapshot. Returns the steps' states. */
static const char *scan(Scene *scene, const char *cluster)
{
    runbook_view_free(scene->view);
    scene->view = view_of(scene->runbook, cluster, scene->marks);
    progress_follow(scene->marks, scene->view);
    return view_states(scene->view);
}

static const char *body(const Scene *scene, size_t step)
{
    return doc_text(&scene->view->steps.items[step].body);
}

static void skip_the_restart(Scene *scene)
{
    scan(scene, OUTAGE);
    assert_true(progress_skip(scene->marks, scene->view, 1, "disk destroyed", NULL));
}

static void use(Scene *scene, const char *steps)
{
    Arena *arena = &scene->library->arena;
    StringList mistakes = {0};
    const char *text = arena_printf(arena, "format: 1\nid: x\ntitle: X\nsteps: [%s]", steps);
    scene->runbook = runbook_parse(arena, "f", text, strlen(text), test_catalog(), &mistakes);
    assert_non_null(scene->runbook);
}

TEST(broker_loss_from_the_outage_to_a_healthy_cluster)
{
    Scene *scene = *state;
    assert_string_equal(scan(scene, OUTAGE), "done now later later later later");
    assert_contains(body(scene, 0), "1 offline: no reads or writes. In orders.");
    assert_contains(body(scene, 1), "Start broker 1 again");
    assert_contains(body(scene, 1), "df -h -- BROKER_LOG_DIRS");

    skip_the_restart(scene);
    assert_string_equal(scan(scene, OUTAGE), "done skipped now later later later");
    assert_contains(scene->view->steps.items[1].note, "\"disk destroyed\", ");
    assert_contains(body(scene, 2), "9,000");
    assert_contains(body(scene, 2), "1,000");
    assert_contains(body(scene, 2), "500");
    assert_string_equal(view_offers(scene->view, 2), "elect-unclean topic=orders partition=1");

    assert_string_equal(scan(scene, ELECTED), "done skipped done now later later");
    assert_contains(body(scene, 2), "orders-1 was cut at offset 9,000.\nIts acks=all writes fail until 2");
    assert_string_equal(view_offers(scene->view, 3), "evacuate broker=1");

    assert_string_equal(scan(scene, MOVED), "done skipped done done now later");
    assert_string_equal(view_offers(scene->view, 4), "elect-preferred");
    assert_string_equal(scan(scene, HEALTHY CUT), "done skipped done done done now");
    assert_true(progress_tick(scene->marks, scene->view, 5, NULL));
    assert_string_equal(scan(scene, HEALTHY CUT), "done skipped done done done done");
    assert_int_equal(scene->view->current, UNKNOWN);
}

TEST(steps_tick_themselves_off_and_reopen)
{
    Scene *scene = *state;
    assert_string_equal(scan(scene, HEALTHY), "done done not-needed done done now");
    assert_string_equal(scan(scene, OUTAGE), "done now later later later later");
    assert_string_equal(scan(scene, HEALTHY "gap hidden"),
                        "cannot-tell cannot-tell cannot-tell cannot-tell cannot-tell later");
    assert_int_equal(scene->view->current, 0);
    assert_string_equal(scan(scene, HEALTHY "unknown moves"), "done done not-needed cannot-tell done later");
    assert_string_equal(scene->view->steps.items[3].note, "cannot tell: moving is not known");
    assert_contains(body(scene, 3), "Not checked: moving");
    scan(scene, HEALTHY "unknown moves; unknown reach");
    assert_contains(body(scene, 3), "Still being read: moving");
}

TEST(each_offline_partition_gets_the_action_that_it_needs)
{
    Scene *scene = *state;
    scan(scene, OUTAGE
         "topic __consumer_offsets min=2; p 0 replicas=1,2 isr=1; topic solo min=1; p 1200 replicas=5 isr=5");
    assert_string_equal(view_offers(scene->view, 2),
                        "elect-unclean all-offline; elect-unclean topic=__consumer_offsets partition=0; "
                        "elect-unclean topic=orders partition=1; "
                        "restart-empty topic=solo partition=1200");
    assert_contains(body(scene, 2), "Electing __consumer_offsets can erase commits");
    assert_string_equal(view_offers(scene->view, 3),
                        "evacuate broker=1; evacuate broker=5; evacuate broker=1,5");
    assert_contains(body(scene, 5), "Give three replicas to __consumer_offsets and solo.");
    assert_contains(body(scene, 5), "on solo, but only");
}

TEST(marks_are_shared_and_survive_a_restart)
{
    Scene *scene = *state;
    Marks *other = progress_open(scene->folder, "test-cluster");
    skip_the_restart(scene);
    assert_true(progress_refresh(other));
    assert_false(progress_refresh(other));
    progress_close(other);

    progress_close(scene->marks);
    scene->marks = progress_open(scene->folder, "test-cluster");
    assert_contains(scan(scene, OUTAGE), "done skipped now");
    assert_true(progress_reopen(scene->marks, scene->view, 1, NULL));
    assert_contains(scan(scene, OUTAGE), "done now later");
}

TEST(marks_hold_in_memory_without_a_journal)
{
    Scene *scene = *state;
    progress_close(scene->marks);
    scene->marks = progress_open("/dev/null/state", "test-cluster");
    scan(scene, OUTAGE);
    Error error;
    assert_false(progress_skip(scene->marks, scene->view, 1, "gone", &error));
    assert_int_equal(error.status, STATUS_PARTIAL);
    assert_contains(scan(scene, OUTAGE), "done skipped now");
}

TEST(marks_that_make_no_sense_are_refused)
{
    Scene *scene = *state;
    scan(scene, OUTAGE);
    Error error;
    assert_false(progress_skip(scene->marks, scene->view, 1, " ", &error));
    assert_string_equal(error.message, "a skip needs a reason");
    assert_false(progress_tick(scene->marks, scene->view, 1, &error));
    assert_contains(error.message, "ticks itself off");
    assert_false(progress_skip(scene->marks, scene->view, 6, "why", NULL));
    assert_false(progress_answer(scene->marks, scene->view, 1, 0, NULL));
    assert_false(progress_reopen(scene->marks, scene->view, 0, NULL));
    assert_string_equal(scan(scene, OUTAGE), "done now later later later later");
}

TEST(marks_lapse_when_the_trouble_returns_or_another_broker_is_lost)
{
    Scene *scene = *state;
    skip_the_restart(scene);
    assert_contains(scan(scene, OUTAGE "p 2 leader=2 replicas=2,5 isr=2"), "done now");
    assert_contains(scan(scene, HEALTHY), "done skipped");
    assert_contains(scan(scene, OUTAGE), "done now");
    skip_the_restart(scene);
    assert_contains(scan(scene, OUTAGE), "done skipped");
    clock_sleep(5);
    assert_contains(scan(scene, "broker 1 down for=0;" OUTAGE), "done now");
}

/* As another console's timeline writes it. */
static void observe(Scene *scene, const char *subject, const char *state, const char *severity)
{
    Journal *journal = journal_open(scene->folder, "test-cluster");
    JsonWriter json;
    journal_begin(&json, ENTRY_OBSERVED, NULL);
    json_put_string(&json, "subject", subject);
    json_put_string(&json, "state", state);
    json_put_string(&json, "severity", severity);
    assert_true(journal_append(journal, &json, NULL));
    journal_close(journal);
    progress_refresh(scene->marks);
}

static StepState restart_after(const Scene *scene, int minutes)
{
    Snapshot *snapshot = fixture(OUTAGE);
    snapshot->at = clock_wall() + MINUTES(minutes);
    FindingList findings = findings_of(snapshot, &snapshot->arena);
    RunbookView *view = runbook_evaluate(scene->runbook, snapshot, &findings, NULL, scene->marks);
    StepState state = view->steps.items[1].state;
    runbook_view_free(view);
    snapshot_release(snapshot);
    return state;
}

TEST(marks_end_with_their_incident)
{
    Scene *scene = *state;
    skip_the_restart(scene);
    observe(scene, "offline", "1", "critical");
    assert_int_equal(restart_after(scene, 300), STEP_SKIPPED);
    observe(scene, "offline", "ok", "good");
    assert_int_equal(restart_after(scene, 55), STEP_SKIPPED);
    assert_int_equal(restart_after(scene, 65), STEP_NOW);
}

TEST(a_skip_does_not_hold_for_the_brokers_next_loss)
{
    Scene *scene = *state;
    skip_the_restart(scene);
    observe(scene, "broker 2", "ok", "good");
    assert_int_equal(restart_after(scene, 1), STEP_SKIPPED);
    observe(scene, "broker 1", "ok", "good");
    assert_int_equal(restart_after(scene, 1), STEP_NOW);
}

TEST(a_start_that_erases_records_is_never_plainly_advised)
{
    Scene *scene = *state;
    scan(scene, OUTAGE);
    assert_null(strstr(body(scene, 1), "Before you start"));
    scan(scene, ELECTED);
    assert_contains(body(scene, 1), "Before you start a broker");
    assert_contains(body(scene, 1), "orders-1");
    assert_null(strstr(body(scene, 1), "nearly always the right fix"));

    scene->runbook = library_find(scene->library, "not-enough-replicas");
    scan(scene, ELECTED);
    assert_contains(body(scene, 1), "Before you start a broker");
}

TEST(unread_log_directories_finish_no_step_and_end_no_trouble)
{
    Scene *scene = *state;
    assert_contains(scan(scene, HEALTHY "failed directories"), "done cannot-tell");
    assert_false(scene->view->calm);
    scan(scene, HEALTHY);
    assert_true(scene->view->calm);
    scene->runbook = library_find(scene->library, "replica-fetcher");
    assert_contains(scan(scene, HEALTHY "failed directories"), "done cannot-tell");
}

TEST(a_starting_broker_is_waited_for)
{
    Scene *scene = *state;
    scan(scene, "broker 1 starting;" OUTAGE);
    assert_contains(body(scene, 1), "Wait for broker 1.");
    assert_null(strstr(body(scene, 1), "Start broker 1"));
    assert_contains(body(scene, 2), "broker 1 starting: wait");
}

TEST(a_lowered_replication_factor_is_put_back)
{
    Scene *scene = *state;
    scene->runbook = library_find(scene->library, "not-enough-replicas");
    scan(scene, BROKERS "topic t min=1; p 0 replicas=2,3; debt topic t replication.factor value=2 earlier=3");
    assert_int_equal(scene->view->current, 5);
    assert_string_equal(view_offers(scene->view, 5), "set-replication topic=t factor=3");
}

TEST(a_runbook_says_whether_it_needs_the_groups)
{
    Scene *scene = *state;
    assert_true(runbook_needs_groups(scene->runbook));
    assert_false(runbook_needs_groups(library_find(scene->library, "quorum-epoch")));
    use(scene, "{id: a, title: A, body: [{body: ['{{count(groups_past_cut)}}']}]}");
    assert_true(runbook_needs_groups(scene->runbook));
}

TEST(marks_lapse_after_twelve_quiet_hours)
{
    Scene *scene = *state;
    skip_the_restart(scene);
    assert_int_equal(restart_after(scene, 11 * 60), STEP_SKIPPED);
    assert_int_equal(restart_after(scene, 13 * 60), STEP_NOW);
}

TEST(answers_choose_a_branch)
{
    Scene *scene = *state;
    StringList mistakes = {0};
    scene->runbook = runbook_read(&scene->library->arena, "tests/samples/runbook-format-1.yaml",
                                  test_catalog(), &mistakes);
    assert_string_equal(scan(scene, OUTAGE), "now later later later");
    assert_false(progress_tick(scene->marks, scene->view, 0, NULL));
    assert_true(progress_answer(scene->marks, scene->view, 0, 0, NULL));
    assert_string_equal(scan(scene, OUTAGE), "done now not-needed later");
    assert_true(progress_answer(scene->marks, scene->view, 0, 1, NULL));
    assert_string_equal(scan(scene, OUTAGE), "done not-needed now later");
    assert_string_equal(view_offers(scene->view, 2), "evacuate broker=1 throttle=20MB");
    scan(scene, HEALTHY);
    assert_string_equal(view_offers(scene->view, 2), "");
}

TEST(a_tick_gives_way_to_what_the_cluster_shows)
{
    Scene *scene = *state;
    use(scene, "{id: a, title: A, done: moving > 0}");
    scan(scene, HEALTHY "unknown moves");
    assert_true(progress_tick(scene->marks, scene->view, 0, NULL));
    assert_string_equal(scan(scene, HEALTHY "unknown moves"), "done");
    assert_string_equal(scan(scene, HEALTHY), "now");
}

TEST(loops_are_bounded_and_actions_never_guess)
{
    Scene *scene = *state;
    use(scene,
        "{id: a, title: A, body: [{for: live_brokers, limit: 1, if: broker.id > 2, text: 'b{{broker.id}}'},"
        "{action: evacuate, label: Go, with: {broker: '{{moving}}'}}]}");
    scan(scene, HEALTHY "unknown moves");
    assert_string_equal(body(scene, 0), "b3\nAnd 1 more.\n\nNot checked: moving.\n");
    assert_string_equal(view_offers(scene->view, 0), "");
}

TEST(a_view_is_written_as_json_and_as_text)
{
    Scene *scene = *state;
    skip_the_restart(scene);
    scan(scene, OUTAGE);
    JsonWriter json = {0};
    json_begin_object(&json, NULL);
    runbook_view_json(scene->view, &json);
    json_end_object(&json);
    cJSON *root = json_parse(buf_text(&json.out), json.out.length, "view", NULL);
    assert_string_equal(json_get_string(root, "current"), "unclean");
    const cJSON *steps = json_get(root, "steps");
    assert_string_equal(json_get_string(cJSON_GetArrayItem(steps, 1), "reason"), "disk destroyed");
    const cJSON *offer = cJSON_GetArrayItem(json_get(cJSON_GetArrayItem(steps, 2), "actions"), 0);
    assert_string_equal(json_get_string(json_get(offer, "arguments"), "topic"), "orders");
    cJSON_Delete(root);
    buf_free(&json.out);

    Doc doc = {.arena = &scene->view->arena};
    runbook_view_describe(scene->view, &doc);
    assert_contains(doc_text(&doc), "now   3 Last resort: unclean election");
    assert_contains(doc_text(&doc), "kmedic plan elect-unclean --topic orders --partition 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(broker_loss_from_the_outage_to_a_healthy_cluster, set_up, tear_down),
        cmocka_unit_test_setup_teardown(steps_tick_themselves_off_and_reopen, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_offline_partition_gets_the_action_that_it_needs, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(marks_are_shared_and_survive_a_restart, set_up, tear_down),
        cmocka_unit_test_setup_teardown(marks_hold_in_memory_without_a_journal, set_up, tear_down),
        cmocka_unit_test_setup_teardown(marks_that_make_no_sense_are_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(marks_lapse_when_the_trouble_returns_or_another_broker_is_lost,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(marks_end_with_their_incident, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_skip_does_not_hold_for_the_brokers_next_loss, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_start_that_erases_records_is_never_plainly_advised, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(unread_log_directories_finish_no_step_and_end_no_trouble, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_starting_broker_is_waited_for, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_lowered_replication_factor_is_put_back, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_runbook_says_whether_it_needs_the_groups, set_up, tear_down),
        cmocka_unit_test_setup_teardown(marks_lapse_after_twelve_quiet_hours, set_up, tear_down),
        cmocka_unit_test_setup_teardown(answers_choose_a_branch, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_tick_gives_way_to_what_the_cluster_shows, set_up, tear_down),
        cmocka_unit_test_setup_teardown(loops_are_bounded_and_actions_never_guess, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_view_is_written_as_json_and_as_text, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
