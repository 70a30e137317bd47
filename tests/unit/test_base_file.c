#include "base/file.h"
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

TEST(a_file_is_replaced_whole_and_read_within_a_limit)
{
    Arena arena = {0};
    char root[] = "/tmp/kmedic-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    const char *folder = arena_printf(&arena, "%s/a", root), *path = arena_printf(&arena, "%s/file", folder);
    Error error;
    assert_false(file_replace(path, "lost", 4, &error));
    assert_contains(error.message, path);

    assert_true(file_make_folders(folder, 0700, &error));
    assert_true(file_replace(path, "the first", 9, &error));
    assert_true(file_replace(path, "next", 4, &error));
    Buf text = {0};
    assert_true(file_read(path, 4, &text, &error));
    assert_string_equal(buf_text(&text), "next");
    assert_false(file_read(path, 3, &text, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_false(file_read(folder, 4, &text, &error));

    /* The folder can only go if no draft was left in it. */
    assert_int_equal(unlink(path) | rmdir(folder) | rmdir(root), 0);
    buf_free(&text);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_replaced_whole_and_read_within_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
