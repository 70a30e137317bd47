#include "unit.h"

#include "base/clock.h"
#include "base/shell.h"

TEST(the_output_is_taken_when_the_shell_ends)
{
    Buf out = {0};
    /* The job in the background holds the pipe past the deadline. */
    assert_true(
        shell_output("echo one; echo noise >&2; cat; sleep 30 &", SHELL_QUIET, SECONDS(20), &out, NULL));
    assert_string_equal(buf_text(&out), "one\n");
    buf_free(&out);
}

TEST(a_failure_names_its_cause_and_nothing_that_was_printed)
{
    static const struct {
        const char *command, *cause;
        int64_t patience;
    } cases[] = {
        {"echo hunter2; exit 3", "status 3", SECONDS(10)},
        {"hunter2", "not found", SECONDS(10)},
        {"kill $$", "signal 15", SECONDS(10)},
        {"yes hunter2", "printed more than", SECONDS(10)},
        {"sleep 30", "did not end", 50},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buf out = {0};
        Error error;
        assert_false(shell_output(cases[i].command, SHELL_QUIET, cases[i].patience, &out, &error));
        assert_contains(error.message, cases[i].cause);
        assert_null(strstr(error.message, "hunter2"));
        buf_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_output_is_taken_when_the_shell_ends),
        cmocka_unit_test(a_failure_names_its_cause_and_nothing_that_was_printed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
