#include "unit.h"

#include "base/text.h"
#include "cli/invocation.h"
#include "config/address.h"

#define PARSE(call, error, ...)                                                                              \
    invocation_parse(call, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), error)

TEST(options_stand_before_or_after_the_command)
{
    Invocation call;
    assert_true(PARSE(&call, NULL, "-ba:1", "--topic=a=b", "plan", "-b", "b:2", "elect-unclean", "--timeout",
                      "0.25", "-o", "-"));
    assert_ptr_equal(call.command, &command_plan);
    assert_string_equal(call.operands.items[0], "elect-unclean");
    assert_string_equal(call.arguments[ARG_TOPIC], "a=b");
    assert_string_equal(call.options[OPT_OUTPUT], "-");
    assert_string_equal(address_join(&call.arena, &call.settings.brokers), "a:1,b:2");
    assert_int_equal(call.settings.timeout, 250);
    invocation_free(&call);
}

TEST(a_value_may_look_like_a_command_or_start_with_a_dash)
{
    Invocation call;
    assert_true(PARSE(&call, NULL, "--reason", "status", "--approved-by", "-bob", "apply", "--", "--json"));
    assert_ptr_equal(call.command, &command_apply);
    assert_string_equal(call.options[OPT_APPROVED_BY], "-bob");
    assert_string_equal(call.operands.items[0], "--json");
    assert_null(call.options[OPT_JSON]);
    invocation_free(&call);
}

TEST(a_guard_is_never_swallowed_as_a_forgotten_value)
{
    Invocation call;
    Error error;
    assert_false(PARSE(&call, &error, "apply", "plan.json", "--reason", "--read-only"));
    assert_contains(error.message, "--reason needs a value");
    invocation_free(&call);
}

TEST(the_first_mistake_is_told_and_the_rest_is_still_read)
{
    Invocation call;
    Error error;
    assert_false(PARSE(&call, &error, "--timout", "2", "--worse", "check", "--json"));
    assert_string_equal(error.message, "unknown option '--timout'; did you mean '--timeout'?");
    assert_ptr_equal(call.command, &command_check);
    assert_non_null(call.options[OPT_JSON]);
    invocation_free(&call);
}

TEST(the_settings_arguments_give_the_same_settings)
{
    Invocation first;
    Invocation second;
    assert_true(PARSE(&first, NULL, "-b", "[::1]:1,a:2", "--bootstrap-controller", "c:3", "--timeout", "1.05",
                      "--read-only", "--state-dir", "some where"));
    assert_true(
        invocation_parse(&second, first.settings.arguments.items, first.settings.arguments.count, NULL));
    assert_string_equal(address_join(&second.arena, &second.settings.brokers), "[::1]:1,a:2");
    assert_string_equal(address_join(&second.arena, &second.settings.controllers), "c:3");
    assert_int_equal(second.settings.timeout, 1050);
    assert_true(second.settings.read_only);
    assert_true(text_starts_with(second.settings.state_dir, "/"));
    assert_contains(second.settings.state_dir, "/some where");
    invocation_free(&first);
    invocation_free(&second);
}

TEST(no_option_shadows_another_or_an_actions_argument)
{
    for (size_t i = 0; i < OPT_COUNT; i++) {
        assert_non_null(option_table[i].help);
        for (size_t j = 0; j < i; j++) {
            assert_string_not_equal(option_table[i].name, option_table[j].name);
            assert_true(!option_table[i].letter || option_table[i].letter != option_table[j].letter);
        }
        for (size_t j = 0; j < ARG_COUNT; j++)
            assert_string_not_equal(option_table[i].name, argument_table[j].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_stand_before_or_after_the_command),
        cmocka_unit_test(a_value_may_look_like_a_command_or_start_with_a_dash),
        cmocka_unit_test(a_guard_is_never_swallowed_as_a_forgotten_value),
        cmocka_unit_test(the_first_mistake_is_told_and_the_rest_is_still_read),
        cmocka_unit_test(the_settings_arguments_give_the_same_settings),
        cmocka_unit_test(no_option_shadows_another_or_an_actions_argument),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
