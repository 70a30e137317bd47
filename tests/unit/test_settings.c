#include "unit.h"

#include "config/address.h"

#include <stdlib.h>

static void assert_addresses(const char *text, const char *wanted)
{
    Arena arena = {0};
    AddressList list = {0};
    assert_true(address_parse_list(&arena, text, &list, NULL));
    assert_string_equal(address_join(&arena, &list), wanted);
    arena_free(&arena);
}

TEST(addresses_are_read_in_every_usual_form)
{
    assert_addresses("kafka-1.example:9092", "kafka-1.example:9092");
    assert_addresses(" a:1 , b_2:65535,", "a:1,b_2:65535");
    assert_addresses("PLAINTEXT://a:1,plaintext://[::1]:2", "a:1,[::1]:2");
    assert_addresses("[fe80::1%eth0]:9092", "[fe80::1%eth0]:9092");
    assert_addresses("a:1,A:1,a:2", "a:1,a:2");
}

TEST(a_bad_address_names_its_fault)
{
    static const char *const cases[][2] = {
        {"a", "no port"},       {"a:", "no port"},
        {"[::1]", "no port"},   {":9092", "no host"},
        {"a:0", "1 to 65535"},  {"a:65536", "1 to 65535"},
        {"a:9x", "1 to 65535"}, {"::1:9092", "brackets"},
        {"a:1 b:2", "commas"},  {"[::1:9092", "IPv6"},
        {"[host]:1", "IPv6"},   {"[", "IPv6"},
        {"SSL://a", "no port"}, {"a/b:1", "host name"},
        {" , ", "no address"},  {"a:1,b", "address 2 has no port"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Arena arena = {0};
        Error error;
        assert_false(address_parse_list(&arena, cases[i][0], &(AddressList){0}, &error));
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_contains(error.message, cases[i][1]);
        arena_free(&arena);
    }
}

TEST(the_address_map_prefers_the_exact_port)
{
    Arena arena = {0};
    AddressMap map = {0};
    assert_true(address_map_parse(&arena, "a=b, a:1=c:2,[::1]:3=d,A:1=c:2", &map, NULL));
    assert_string_equal(address_map_join(&arena, &map), "a=b,a:1=c:2,[::1]:3=d:3");
    assert_string_equal(address_map_lookup(&map, (Address){"a", 1}).host, "c");
    assert_string_equal(address_map_lookup(&map, (Address){"a", 7}).host, "b");
    assert_string_equal(address_map_lookup(&map, (Address){"0:0:0:0:0:0:0:1", 3}).host, "d");

    static const char *const mistakes[][2] = {{"a:1=e:2", "two addresses"},
                                              {"x=y:1", "every port"},
                                              {"x:1=", "ADVERTISED"},
                                              {"x:1=y:0", "1 to 65535"}};
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        Error error;
        assert_false(address_map_parse(&arena, mistakes[i][0], &map, &error));
        assert_contains(error.message, mistakes[i][1]);
    }
    arena_free(&arena);
}

static Settings completed(void)
{
    Settings settings;
    settings_init(&settings);
    assert_true(settings_complete(&settings, NULL));
    return settings;
}

TEST(the_state_folder_follows_xdg)
{
    static const char *const cases[][3] = {
        {"/state", "/home/ana", "/state/kmedic"},
        {"", "/home/ana", "/home/ana/.local/state/kmedic"},
        {"relative", "/home/ana", "/home/ana/.local/state/kmedic"},
        {"", "", "none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("XDG_STATE_HOME", cases[i][0], 1);
        setenv("HOME", cases[i][1], 1);
        Settings settings = completed();
        assert_string_equal(settings.state_dir ? settings.state_dir : "none", cases[i][2]);
        assert_false(settings_have_source(&settings));
        settings_free(&settings);
    }
}

TEST(only_a_plain_no_leaves_read_only_off)
{
    static const char *const values[] = {"", "0", "False", "1", "true", "ture"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        setenv("KMEDIC_READ_ONLY", values[i], 1);
        Settings settings = completed();
        assert_int_equal(settings.read_only, i >= 3);
        assert_int_equal(strings_contain(&settings.arguments, "--read-only"), i >= 3);
        settings_free(&settings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_read_in_every_usual_form),
        cmocka_unit_test(a_bad_address_names_its_fault),
        cmocka_unit_test(the_address_map_prefers_the_exact_port),
        cmocka_unit_test(the_state_folder_follows_xdg),
        cmocka_unit_test(only_a_plain_no_leaves_read_only_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
