#include "base/parse.h"
#include "base/string_set.h"
#include "base/table.h"
#include "base/uuid.h"
#include "unit.h"

static Arena arena;

static int clean_up(void **state __attribute__((unused)))
{
    arena_free(&arena);
    return 0;
}

TEST(lists_keep_their_items_as_they_grow)
{
    LIST(int64_t) list = {0};
    for (int64_t i = 0; i < 100000; i++)
        LIST_ADD(&arena, list, i);
    int64_t sum = 0;
    FOR_EACH (const int64_t, item, list)
        sum += *item;
    assert_int_equal(sum, INT64_C(4999950000));
    assert_null(arena_strdup(&arena, NULL));
    assert_int_equal((uintptr_t)arena_alloc(&arena, 1, 1) % 8, 0);
}

TEST(a_set_keeps_each_string_once_and_in_order)
{
    StringSet set = {0};
    assert_false(string_set_has(&set, ""));
    for (int i = 0; i < 3000; i++)
        assert_int_equal(string_set_add(&arena, &set, arena_printf(&arena, "g%d", i % 1000)), i < 1000);
    assert_int_equal(set.list.count, 1000);
    assert_string_equal(set.list.items[999], "g999");
    assert_true(string_set_has(&set, "g0"));
    assert_false(string_set_has(&set, "g1000"));
}

TEST(a_sorted_list_loses_its_repeats)
{
    StringList list = {0};
    strings_sort_distinct(&list);
    for (int i = 9; i >= 0; i--)
        LIST_ADD(&arena, list, i % 2 ? "b" : "a");
    strings_sort_distinct(&list);
    assert_int_equal(list.count, 2);
    assert_string_equal(list.items[0], "a");
    assert_string_equal(list.items[1], "b");
}

TEST(a_table_aligns_its_rows_around_other_lines)
{
    Doc doc = {.arena = &arena};
    Table table = {.doc = &doc};
    TABLE_HEAD(&table, "ID", "EMPTY", ">LAG", "NOTE");
    TABLE_ROW(&table, "100", "", "7", "");
    doc_add(&doc, ROLE_DIM, 4, "between");
    table_cell(&table, "%d", 2);
    TABLE_ROW(&table, "", fmt_count(9000).text, NULL);
    table_end(&table, 1);
    Buf text = {0};
    doc_render(&doc, 0, &text);
    assert_string_equal(buf_finish(&text, &arena), " ID     LAG  NOTE\n"
                                                   " 100      7\n"
                                                   "    between\n"
                                                   " 2    9,000  ?\n");
}

TEST(id_lists_keep_their_order)
{
    assert_ids(ids_union(&arena, IDS(3, 1), IDS(1, 2, 2)), "3,1,2");
    assert_ids(ids_minus(&arena, IDS(3, 1, 2), IDS(1)), "3,2");
    assert_ids(ids_common(&arena, IDS(3, 1, 2), IDS(2, 3)), "3,2");
    assert_ids(ids_sorted(&arena, IDS(3, 1, 2)), "1,2,3");
    assert_true(ids_same_set(IDS(1, 2), IDS(2, 1)));
    assert_false(ids_equal(IDS(1, 2), IDS(2, 1)));
    assert_int_equal(ids_repeated(IDS(1, 2, 1)), 1);
}

TEST(values_read_as_people_write_them)
{
    assert_string_equal(fmt_count(INT64_MAX).text, "9,223,372,036,854,775,807");
    assert_string_equal(fmt_count(UNKNOWN).text, "?");
    assert_string_equal(fmt_counted(1, "record").text, "1 record");
    assert_string_equal(fmt_bytes(999).text, "999 B");
    assert_string_equal(fmt_bytes(999999).text, "1 MB");
    assert_string_equal(fmt_rate(1500000000).text, "1.5 GB/s");
    assert_string_equal(fmt_duration(7500000).text, "2 h 5 min");
    assert_string_equal(fmt_timestamp(1775790371000).text, "2026-04-10T03:06:11Z");
    assert_string_equal(fmt_nodes("broker", IDS(1, 2, 3)).text, "brokers 1, 2 and 3");
}

TEST(an_ipv6_address_gets_its_brackets)
{
    assert_string_equal(fmt_address("kafka-1", 9092).text, "kafka-1:9092");
    assert_string_equal(fmt_address("::1", 9092).text, "[::1]:9092");
    assert_string_equal(fmt_address("[::1]", 9092).text, "[::1]:9092");
    assert_string_equal(fmt_address("fe80::1", 0).text, "[fe80::1]");
    assert_string_equal(fmt_address(NULL, 9092).text, "?");
}

TEST(a_long_list_says_that_it_was_shortened)
{
    int32_t ids[100];
    for (int32_t i = 0; i < 100; i++)
        ids[i] = INT32_MAX - i;
    assert_contains(fmt_ids((IdList){ids, 100}).text, ",...");
    assert_contains(fmt_nodes("broker", (IdList){ids, 100}).text, " more");
}

TEST(numbers_are_read_whole_or_not_at_all)
{
    int64_t value;
    const char *bad[] = {NULL, "", "-", " 1", "1 ", "+1", "1x", "0x1", "11", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_int(bad[i], -10, 10, &value));
    assert_true(parse_int("-7", -10, 10, &value) && value == -7);
    assert_true(parse_seconds("0.5", &value) && value == 500);
    assert_false(parse_seconds("0", &value) || parse_seconds("inf", &value) || parse_seconds("1.", &value));
}

TEST(rates_take_units)
{
    int64_t rate;
    Error error;
    assert_true(parse_rate("48MiB", &rate, &error) && rate == 48 << 20);
    assert_true(parse_rate("1.5GB/s", &rate, &error) && rate == 1500000000);
    assert_false(parse_rate("0", &rate, &error));
    assert_false(parse_rate("50Mbit", &rate, &error));
    assert_int_equal(error.status, STATUS_BAD_INPUT);
    assert_contains(error.message, "50Mbit");
}

TEST(typed_ids_are_distinct)
{
    IdList ids;
    assert_true(parse_ids(&arena, "3, 1", &ids, NULL));
    assert_ids(ids, "3,1");
    const char *bad[] = {"", "1,", ",1", "1 2", "1,1", "-1", "2147483648"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_ids(&arena, bad[i], &ids, NULL));
}

TEST(uuids_are_spelled_as_kafka_spells_them)
{
    Uuid one = {.bytes[15] = 1}, read;
    assert_string_equal(uuid_format(one).text, "AAAAAAAAAAAAAAAAAAAAAQ");
    assert_true(uuid_parse("5Yr1SIgYQz-b-dgRabWx4g", &read));
    assert_string_equal(uuid_format(read).text, "5Yr1SIgYQz-b-dgRabWx4g");
    assert_true(uuid_conflict(one, read));
    assert_false(uuid_parse("5Yr1SIgYQz+b/dgRabWx4g", &read));
    assert_false(uuid_parse("5Yr1SIgYQz-b-dgRabWx4 ", &read));
    assert_false(uuid_parse("short", &read));
    assert_false(uuid_conflict(one, read));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_keep_their_items_as_they_grow),
        cmocka_unit_test(a_set_keeps_each_string_once_and_in_order),
        cmocka_unit_test(a_sorted_list_loses_its_repeats),
        cmocka_unit_test(a_table_aligns_its_rows_around_other_lines),
        cmocka_unit_test(id_lists_keep_their_order),
        cmocka_unit_test(values_read_as_people_write_them),
        cmocka_unit_test(an_ipv6_address_gets_its_brackets),
        cmocka_unit_test(a_long_list_says_that_it_was_shortened),
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
        cmocka_unit_test(rates_take_units),
        cmocka_unit_test(typed_ids_are_distinct),
        cmocka_unit_test(uuids_are_spelled_as_kafka_spells_them),
    };
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
