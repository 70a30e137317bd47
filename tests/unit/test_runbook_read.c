/* Reading runbooks: each mistake with its line, the limits, the library, and the manual. */
#include "unit.h"

#include "base/file.h"
#include "base/tree.h"
#include "runbook/choice.h"
#include "runbook/facts.h"
#include "support/fixture.h"
#include "support/runbooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAMPLE "tests/samples/runbook-format-1.yaml"
#define HEAD "format: 1\nid: x\ntitle: X\nsteps:\n"
#define STEP HEAD "  - id: a\n    title: A\n" /* six lines */
#define BODY STEP "    body:\n      - "       /* the block is on line 8 */

static Arena arena;

static const char *lines_of(const StringList *lines)
{
    Buf out = {0};
    for (size_t i = 0; i < lines->count; i++)
        buf_printf(&out, "%s\n", lines->items[i]);
    return buf_finish(&out, &arena);
}

static const char *mistakes_in(const char *text)
{
    StringList mistakes = {0};
    const Runbook *runbook = runbook_parse(&arena, "f", text, strlen(text), test_catalog(), &mistakes);
    assert_int_equal(runbook == NULL, mistakes.count > 0);
    return lines_of(&mistakes);
}

static const char *contents(const char *path)
{
    Buf text = {0};
    assert_true(file_read(path, 1 << 20, &text, NULL));
    return buf_finish(&text, &arena);
}

static const char *repeated(const char *before, const char *part, size_t times)
{
    Buf text = {0};
    buf_puts(&text, before);
    while (times-- > 0)
        buf_puts(&text, part);
    return buf_finish(&text, &arena);
}

TEST(names_each_mistake_once_with_its_line)
{
    static const char *const cases[][2] = {
        {"", "f:1: the file is empty"},
        {"- a\n", "f:1: expected a map"},
        {"format: 1\n\tid: x\n", "f:2: not YAML: indent with spaces"},
        {"```yaml\n" STEP, "f:1: not YAML: remove the Markdown fence"},
        {STEP "    when: 'a' in offline_topics\n", "f:7: not YAML: a value that starts with a quote"},
        {"format: 1\nid: x\ntitle: \xff\n", "f:3: not YAML"},
        {"format: 2\nnew-key: 1\n", "f:1: format 2 needs a newer kmedic"},
        {"id: x\ntitle: X\nsteps: [{id: a, title: A}]\n", "f:1: 'format: 1' is missing"},
        {HEAD, "f:4: 'steps' must be a list"},
        {HEAD "  []\n", "f:4: a runbook has 1 to 100 steps"},
        {HEAD "  - id: a\n", "f:5: 'title' is missing"},
        {HEAD "  - {id: A b, title: A}\n", "f:5: 'A b' is not an id"},
        {HEAD "  - {id: end, title: A}\n", "f:5: the id 'end' is kept"},
        {HEAD "  - {id: a, title: \"A\\0\"}\n", "f:5: text cannot hold a NUL"},
        {HEAD "  - {id: a, title: '{{offline}}'}\n", "f:5: 'title' must be one line"},
        {HEAD "  - {id: &n a, title: *n}\n", "f:5: aliases are not allowed"},
        {STEP "---\nformat: 1\n", "f:7: a second document"},
        {STEP "suggested-by: [broker-dead]\n", "f:7: unknown finding or log cause 'broker-dead'"},
        {STEP "    title: B\n", "f:7: 'title' is given twice"},
        {STEP "    dne: complete\n", "f:7: unknown key 'dne'"},
        {STEP "  - {id: a, title: B}\n", "f:7: the step on line 5 already has the id 'a'"},
        {STEP "    goto: b\n", "f:7: no step has the id 'b'"},
        {STEP "    goto: a\n", "f:7: 'goto' only leads forward"},
        {STEP "    done:\n", "f:7: 'done' is empty"},
        {STEP "    done: ofline == 0\n", "f:7: unknown fact 'ofline'"},
        {STEP "    done: offline\n", "f:7: 'done' takes a condition"},
        {STEP "    done: offline = 0\n", "f:7: expected 'and', 'or' or a comparison"},
        {STEP "    done: (complete\n", "f:7: expected ')' at the end"},
        {STEP "    done: complete and\n", "f:7: expected a fact or a value at the end"},
        {STEP "    done: mode == 'kraft\n", "f:7: expected a closing quote"},
        {STEP "    done: mode < 3\n", "f:7: '<' cannot compare type text with type number"},
        {STEP "    done: not offline\n", "f:7: 'not' takes conditions"},
        {STEP "    done: count(offline) == 0\n", "f:7: count() takes a list"},
        {STEP "    done: size(racks) == 0\n", "f:7: unknown function 'size'"},
        {STEP "    done: offline < 99999999999999999999\n", "f:7: '99999999999999999999' is not a whole"},
        {STEP "    done: finding('nope')\n", "f:7: unknown finding 'nope'"},
        {STEP "    done: logged('tls', 'nope')\n", "f:7: unknown log cause 'nope'"},
        {STEP "    done: logged(tls)\n", "f:7: expected a log cause in quotes"},
        {STEP "    done: finding('tls')\n", "f:7: unknown finding 'tls'; for a log cause, use logged()"},
        {STEP "    body: [logs: [broker-down]]\n", "f:7: unknown log cause 'broker-down'"},
        {STEP "    done: broker.id == 1\n", "f:7: 'broker.id' needs a 'for' over brokers"},
        {STEP "    question: Why?\n", "f:5: 'answers' is missing"},
        {STEP "    question: Why?\n    answers: [{answer: a}]\n", "f:8: a question has 2 to 9 answers"},
        {STEP "    question: Why?\n    answers: [{answer: a}, {answer: a}]\n",
         "f:8: the answer 'a' is given twice"},
        {BODY "Note: this\n", "f:8: a block needs one of"},
        {BODY "a {{offline\n", "f:8: a {{ has no }}"},
        {BODY "a {{mode|thing}}\n", "f:8: {{mode}}: '|' stands between"},
        {BODY "{text: a, style: loud}\n", "f:8: unknown style 'loud'"},
        {BODY "{text: a, limit: 3}\n", "f:8: 'limit' goes with 'for'"},
        {BODY "{text: a, for: racks, limit: 0}\n", "f:8: 'limit' must be a number"},
        {BODY "{text: '{{broker.id}}', for: offline}\n", "f:8: 'for' takes a list"},
        {BODY "{for: racks, body: [{for: gaps, text: a}]}\n", "f:8: a 'for' over texts cannot stand inside"},
        {BODY "show: offline\n", "f:8: 'show' takes a table"},
        {BODY "command: echo \"{{mode}}\"\n", "f:8: a value in a command is quoted for you"},
        {BODY "command: echo ${{mode}}\n", "f:8: a value in a command is quoted for you"},
        {BODY "command: ls {{offline_partitions}}\n", "f:8: {{offline_partitions}}: partitions cannot"},
        {BODY "{action: reboot, label: a}\n", "f:8: unknown action 'reboot'"},
        {BODY "action: evacuate\n        label: a\n        with: {wrong: '{{offline}}'}\n",
         "f:10: evacuate takes no --wrong 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *found = mistakes_in(cases[i][0]);
        assert_contains(found, cases[i][1]);
        assert_string_equal(strchr(found, '\n'), "\n");
    }
    assert_contains(mistakes_in(BODY "{{offline}}\n"), "f:8: a key must be a word; text that starts with {{");
}

TEST(reports_all_mistakes_in_the_order_of_the_file)
{
    assert_string_equal(mistakes_in(STEP "    goto: z\n    when: one or two\n"),
                        "f:7: no step has the id 'z'\nf:8: unknown fact 'one'\nf:8: unknown fact 'two'\n");
}

TEST(keeps_its_limits)
{
    assert_contains(mistakes_in(repeated("a: ", "[", 5000)), "nested more than 20 deep");
    assert_contains(mistakes_in(repeated(STEP "    done: ", "(", 5000)), "at most 100 terms");
    assert_contains(mistakes_in(repeated(STEP "    done: ", "not ", 5000)), "at most 100 terms");
    assert_contains(mistakes_in(repeated(STEP, "#", TREE_MAX_BYTES)), "larger than 256 KiB");
}

TEST(takes_a_byte_order_mark_and_crlf)
{
    assert_string_equal(mistakes_in("\xef\xbb\xbf"
                                    "format: 1\r\nid: x\r\ntitle: X\r\nsteps:\r\n- id: a\r\n  title: A\r\n"),
                        "");
}

TEST(survives_a_file_cut_short_or_missing_any_byte)
{
    const char *sample = contents(SAMPLE);
    for (size_t at = 0; sample[at]; at++) {
        (void)mistakes_in(arena_strndup(&arena, sample, at));
        (void)mistakes_in(arena_printf(&arena, "%.*s%s", (int)at, sample, sample + at + 1));
    }
}

TEST(describes_the_sample_without_a_cluster)
{
    StringList mistakes = {0};
    const Runbook *runbook = runbook_read(&arena, SAMPLE, test_catalog(), &mistakes);
    assert_string_equal(lines_of(&mistakes), "");
    Doc doc = {.arena = &arena};
    runbook_describe(runbook, &doc);
    assert_contains(doc_text(&doc), "It is gone: go to step 3");
    assert_contains(doc_text(&doc), "kmedic plan evacuate --broker {{lost_brokers}} --throttle 20MB");
}

static const char *put(const char *folder, const char *name, const char *text)
{
    const char *path = arena_printf(&arena, "%s/%s", folder, name);
    assert_true(file_replace(path, text, strlen(text), NULL));
    return path;
}

static const Runbook *suggested(const Library *library, const char *cluster)
{
    Snapshot *snapshot = fixture(cluster);
    FindingList findings = findings_of(snapshot, &arena);
    const Runbook *runbook = runbook_choice_of(&arena, library, snapshot, &findings, NULL).runbook;
    snapshot_release(snapshot);
    return runbook;
}

TEST(a_team_adds_and_overrides_and_a_broken_file_takes_nothing_away)
{
    char folder[] = "/tmp/kmedic-runbooks-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *paths[] = {
        put(folder, "a.yaml", "format: 1\nid: broker-loss\ntitle: Ours\n"),
        put(folder, "b.yml", contents(SAMPLE)),
        put(folder, "c.yaml", contents(SAMPLE)),
        put(folder, "notes.txt", "not a runbook"),
        arena_printf(&arena, "%s/pipe.yaml", folder),
    };
    assert_int_equal(mkfifo(paths[4], 0600), 0);
    Library *library = library_open(folder, test_catalog());
    assert_int_equal(library->mistakes.count, 3);
    assert_contains(library->mistakes.items[0], "a.yaml:1: 'steps' is missing");
    assert_contains(library->mistakes.items[1], "c.yaml:2: ");
    assert_contains(library->mistakes.items[2], "pipe.yaml: not a file");
    assert_true(library_find(library, "broker-loss")->built_in);
    assert_string_equal(suggested(library, "brokers 2; topic t; p 0 replicas=1,2 isr=1")->id, "drain-broker");
    assert_null(suggested(library, "brokers 1"));
    library_close(library);

    put(folder, "a.yaml", "format: 1\nid: broker-loss\ntitle: Ours\nsteps: [{id: a, title: A}]\n");
    library = library_open(folder, test_catalog());
    assert_string_equal(library_find(library, "broker-loss")->title, "Ours");
    library_close(library);

    for (size_t i = 0; i < COUNT_OF(paths); i++)
        unlink(paths[i]);
    rmdir(folder);
    library = library_open(folder, test_catalog());
    assert_contains(lines_of(&library->mistakes), "cannot read the runbooks in");
    library_close(library);
}

TEST(each_finding_suggests_the_runbook_that_it_names)
{
    setenv("XDG_DATA_HOME", "/nonexistent", 1);
    Library *library = library_open(NULL, test_catalog());
    assert_string_equal(lines_of(&library->mistakes), "");
    assert_non_null(library_find(library, "broker-loss"));
    for (size_t i = 0; i < FINDING_COUNT; i++) {
        const Runbook *runbook = library_find(library, finding_kinds[i].runbook);
        if (!runbook || !strings_contain(&runbook->suggested_by, finding_kinds[i].id))
            fail_msg("%s does not cover %s", finding_kinds[i].runbook, finding_kinds[i].id);
    }
    library_close(library);
}

TEST(the_built_in_runbooks_are_named_after_their_ids)
{
    Library *whole = library_open("/nonexistent", test_catalog());
    Library *names = library_open_names("/nonexistent", test_catalog());
    assert_int_equal(names->runbooks.count, whole->runbooks.count);
    for (size_t i = 0; i < whole->runbooks.count; i++)
        assert_string_equal(names->runbooks.items[i]->id, whole->runbooks.items[i]->id);
    library_close(whole);
    library_close(names);
}

TEST(the_manual_has_the_facts_and_the_sample)
{
    const char *manual = contents("docs/runbooks.md"), *page = strstr(manual, "\n## Facts\n");
    assert_non_null(page);
    size_t count = 0, missing = 0, rows = 0;
    for (const Fact *fact; (fact = fact_at(count)) != NULL; count++) {
        const char *row =
            arena_printf(&arena, "| `%s` | %s | %s |\n", fact->name, type_name(fact->type), fact->help);
        if (!strstr(page, row) && ++missing)
            fputs(row, stderr);
    }
    if (missing > 0)
        fail_msg("docs/runbooks.md needs the rows above");
    for (const char *at = page; (at = strstr(at, "\n| `")) != NULL; at++)
        rows++;
    assert_int_equal(rows, count);
    assert_non_null(strstr(manual, contents(SAMPLE)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_each_mistake_once_with_its_line),
        cmocka_unit_test(reports_all_mistakes_in_the_order_of_the_file),
        cmocka_unit_test(keeps_its_limits),
        cmocka_unit_test(takes_a_byte_order_mark_and_crlf),
        cmocka_unit_test(survives_a_file_cut_short_or_missing_any_byte),
        cmocka_unit_test(describes_the_sample_without_a_cluster),
        cmocka_unit_test(a_team_adds_and_overrides_and_a_broken_file_takes_nothing_away),
        cmocka_unit_test(each_finding_suggests_the_runbook_that_it_names),
        cmocka_unit_test(the_built_in_runbooks_are_named_after_their_ids),
        cmocka_unit_test(the_manual_has_the_facts_and_the_sample),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
