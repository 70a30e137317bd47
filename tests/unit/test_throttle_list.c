#include "unit.h"

#include "actions/executors/throttle_list.h"

static Arena arena;

static int free_arena(void **state __attribute__((unused)))
{
    arena_free(&arena);
    return 0;
}

/* "value | ours" after wanting up to two items. */
static const char *edit(const char *current, const char *needs_revert, const char *earlier, const char *first,
                        const char *second)
{
    const char *items[] = {first, second};
    StringList wanted = {.items = items, .count = (size_t)(first != NULL) + (second != NULL)};
    ListEdit result = throttle_list_edit(&arena, current, needs_revert, earlier, &wanted);
    return arena_printf(&arena, "%s | %s", result.value ? result.value : "unset", result.ours);
}

TEST(an_item_that_was_there_is_not_ours_to_remove)
{
    assert_string_equal(edit("7:1", NULL, "7:1", "7:1", "0:2"), "7:1,0:2 | 0:2");
    assert_string_equal(edit("7:1,0:2", "0:2", "7:1", NULL, NULL), "7:1 | 0:2");
}

TEST(the_debt_covers_old_and_new_items_while_they_are_swapped)
{
    assert_string_equal(edit("0:2", "0:2", NULL, "1:2", NULL), "1:2 | 0:2,1:2");
}

TEST(a_list_ends_as_it_was_spelled)
{
    assert_string_equal(edit("0:2", "0:2", NULL, NULL, NULL), "unset | 0:2");
    assert_string_equal(edit("0:2", "0:2", "", NULL, NULL), " | 0:2");
    assert_string_equal(edit("7:1,8:1,0:2", "0:2", "7:1, 8:1", NULL, NULL), "7:1, 8:1 | 0:2");
}

TEST(what_others_did_meanwhile_is_kept)
{
    assert_string_equal(edit("0:2,9:9", "0:2", NULL, NULL, NULL), "9:9 | 0:2");
    assert_string_equal(edit(NULL, "0:2", "7:1", NULL, NULL), "unset | ");
}

TEST(a_star_already_covers_everything)
{
    const char *item = "0:2";
    assert_string_equal(edit("*", NULL, "*", item, NULL), "* | ");
    assert_true(throttle_list_covers(&arena, "*", &(StringList){.items = &item, .count = 1}));
    assert_false(throttle_list_covers(&arena, "10:2,0:21", &(StringList){.items = &item, .count = 1}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_item_that_was_there_is_not_ours_to_remove),
        cmocka_unit_test(the_debt_covers_old_and_new_items_while_they_are_swapped),
        cmocka_unit_test(a_list_ends_as_it_was_spelled),
        cmocka_unit_test(what_others_did_meanwhile_is_kept),
        cmocka_unit_test(a_star_already_covers_everything),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
