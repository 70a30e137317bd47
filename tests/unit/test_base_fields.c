#include "unit.h"

#include "model/snapshot_fields.h"

typedef struct Item {
    const char *name;
    int64_t size, seen_at;
    StringList tags;
    int32_t scratch;
} Item;

typedef struct Box {
    bool is_open;
    int32_t owner;
    IdList ids;
    Item lid;
    LIST(Item) items;
} Box;

static const Field item_fields[] = {
    FIELD(Item, name, .required = true),           FIELD(Item, size),
    FIELD(Item, seen_at, .zero_is_unknown = true), FIELD(Item, tags),
    FIELD(Item, scratch, .unrecorded = true),      {0},
};

static const Field box_fields[] = {
    FIELD(Box, is_open, .key = "open"),
    FIELD(Box, owner, .always = true),
    FIELD(Box, ids),
    FIELD_OBJECT(Box, lid, item_fields, .flat = true),
    FIELD_LIST(Box, items, item_fields),
    {0},
};

static bool read_box(Arena *arena, const char *text, Box *box, Error *error)
{
    cJSON *json = cJSON_Parse(text);
    bool read = fields_read(&(FieldReader){.arena = arena, .error = error}, box_fields, box, json);
    cJSON_Delete(json);
    return read;
}

TEST(a_clone_outlives_what_was_read_and_writes_the_same)
{
    const char *text = "{\"open\":true,\"owner\":null,\"ids\":[2,1],\"name\":\"lid\","
                       "\"items\":[{\"name\":\"a\",\"size\":0,\"seen_at\":7,\"tags\":[\"x\"]}]}";
    Arena first = {0}, second = {0};
    Box box = {.lid.scratch = 5}, clone;
    assert_true(read_box(&first, text, &box, NULL));
    fields_clone(&second, box_fields, &clone, &box);
    assert_ptr_not_equal(clone.items.items[0].tags.items[0], box.items.items[0].tags.items[0]);
    arena_free(&first);
    assert_int_equal(clone.lid.size, UNKNOWN);
    assert_int_equal(clone.lid.seen_at, 0);
    assert_int_equal(clone.lid.scratch, 5);

    JsonWriter json = {0};
    json_begin_object(&json, NULL);
    fields_write(&json, box_fields, &clone);
    json_end_object(&json);
    assert_string_equal(json.out.data, text);
    buf_free(&json.out);
    arena_free(&second);
}

TEST(the_first_flaw_is_named)
{
    static const char *const cases[][2] = {
        {"{}", "\"name\" is missing"},
        {"[]", "what should hold \"open\" is not an object"},
        {"{\"open\":1}", "\"open\" is not true or false"},
        {"{\"owner\":2147483648}", "\"owner\" is negative, too large or not whole"},
        {"{\"name\":\"a\",\"tags\":[1]}", "\"tags\" holds what is not a string"},
        {"{\"name\":\"a\",\"items\":{}}", "\"items\" is not a list"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_false(read_box(&arena, cases[i][0], &(Box){0}, &error));
        assert_string_equal(error.message, cases[i][1]);
    }
    arena_free(&arena);
}

static void assert_writable(const Field *fields)
{
    for (const Field *field = fields; field->name; field++) {
        if (!field->unrecorded &&
            (field->kind == FIELD_BYTES || (field->kind == FIELD_ENUM && !field->words)))
            fail_msg("%s cannot be written, and its row does not say that it is unrecorded", field->name);
        if (field->fields)
            assert_writable(field->fields);
    }
}

TEST(no_row_of_a_snapshot_is_half_declared)
{
    assert_writable(snapshot_head_fields);
    assert_writable(snapshot_tail_fields);
    assert_writable(partition_detail_fields);
    for (Part part = 0; part < PART_COUNT; part++)
        assert_non_null(part_name(part));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clone_outlives_what_was_read_and_writes_the_same),
        cmocka_unit_test(the_first_flaw_is_named),
        cmocka_unit_test(no_row_of_a_snapshot_is_half_declared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
