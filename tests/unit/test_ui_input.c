#include "unit.h"

#include "ui/form.h"

typedef struct Typist {
    Input input;
    Arena arena;
    KeyList keys;
    int64_t now;
} Typist;

static Typist typist(void)
{
    return (Typist){.input.escape_delay = 40};
}

/* Lets `pause` milliseconds pass as the main loop would, then sends the bytes in one piece. */
static void send(Typist *t, int64_t pause, const char *bytes)
{
    t->now += pause;
    input_feed(&t->input, NULL, 0, t->now, &t->arena, &t->keys);
    input_feed(&t->input, bytes, strlen(bytes), t->now, &t->arena, &t->keys);
}

static void expect(Typist *t, const uint32_t *codes, size_t count)
{
    assert_int_equal(t->keys.count, count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(t->keys.items[i].code, codes[i]);
}

#define EXPECT(t, ...) expect(t, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

TEST(the_usual_spellings_of_keys_are_known)
{
    Typist t = typist();
    send(&t, 0, "\033[A\033OB\033[1;5C\033[5~\033[1~\033[F\033[Z\033OP\r\n\b\303\251");
    EXPECT(&t, INPUT_UP, INPUT_DOWN, INPUT_RIGHT, INPUT_PAGE_UP, INPUT_HOME, INPUT_END, INPUT_BACK_TAB,
           INPUT_F1, INPUT_ENTER, INPUT_ENTER, INPUT_BACKSPACE, 0xe9);
    arena_free(&t.arena);
}

TEST(an_unknown_sequence_leaves_no_keys_behind)
{
    Typist t = typist();
    send(&t, 0, "\033[12;40R\033Oq\033[[A\033[1234567890123456789012345678901234567890qx");
    EXPECT(&t, 'x');
    arena_free(&t.arena);
}

TEST(the_tail_of_a_split_sequence_is_never_a_letter)
{
    Typist t = typist();
    send(&t, 0, "\033");
    send(&t, 900, "[B");
    send(&t, 0, "\033");
    send(&t, 900, "OR"); /* F3, whose last byte is the key that resumes plans */
    EXPECT(&t, INPUT_ESCAPE, INPUT_DOWN, INPUT_ESCAPE);
    arena_free(&t.arena);
}

TEST(a_bracket_after_escape_is_a_key_and_swallows_no_other)
{
    Typist t = typist();
    const char *const pieces[] = {"\033", "[",    "[", "\033", "[",    "q", "\033", "[",
                                  "2",    "\033", "[", "B",    "\033", "[", "6~"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        send(&t, 300, pieces[i]);
    EXPECT(&t, INPUT_ESCAPE, '[', '[', INPUT_ESCAPE, '[', 'q', INPUT_ESCAPE, '[', '2', INPUT_ESCAPE, '[',
           INPUT_DOWN, INPUT_ESCAPE, '[', INPUT_PAGE_DOWN);
    arena_free(&t.arena);
}

TEST(the_newlines_of_a_long_unmarked_paste_submit_nothing)
{
    Typist t = typist();
    send(&t, 0, "see the other window\nfor more\n");
    FOR_EACH (const InputKey, key, t.keys)
        assert_int_not_equal(key->code, INPUT_ENTER);
    arena_free(&t.arena);
}

/* Sends the phrase in pieces of that size, and then an Enter of its own. */
static bool confirms(Form *form, const char *phrase, size_t piece, int64_t pause)
{
    Typist t = typist();
    for (size_t at = 0; at < strlen(phrase); at += piece)
        send(&t, pause, arena_strndup(&t.arena, phrase + at, MIN_OF(piece, strlen(phrase + at))));
    send(&t, 1000, "\r");
    bool submitted = false;
    FOR_EACH (const InputKey, key, t.keys)
        submitted = form_key(form, *key);
    arena_free(&t.arena);
    return submitted;
}

TEST(an_unmarked_paste_does_not_confirm_but_typing_on_a_slow_link_does)
{
    const char *phrase = "lose data on 2 partitions";
    Arena arena = {0};
    Form form = {.arena = &arena};
    form_add(&form, FORM_PHRASE, "Phrase", NULL, "");
    assert_false(confirms(&form, "stop", 4, 0));
    assert_false(confirms(&form, phrase, 100, 0));
    assert_false(confirms(&form, phrase, 13, 500));
    assert_false(confirms(&form, phrase, 1, 2));
    assert_contains(form.problem.message, "like a paste");
    assert_true(confirms(&form, phrase, 3, 400));
    assert_string_equal(form_text(&form, 0), phrase);
    arena_free(&arena);
}

TEST(escape_waits_and_then_stands_alone)
{
    Typist t = typist();
    send(&t, 0, "\033");
    send(&t, 39, "");
    assert_int_equal(t.keys.count, 0);
    send(&t, 1, "q");
    EXPECT(&t, INPUT_ESCAPE, 'q');
    assert_false(t.keys.items[1].crowded);
    arena_free(&t.arena);
}

TEST(a_paste_is_only_text_however_it_is_split)
{
    const char paste[] = "\033[200~q\r\003\032\033[Ax\033[201~j";
    for (size_t truncation = 2; truncation < sizeof paste - 1; truncation++) {
        Typist t = typist();
        send(&t, 0, arena_strndup(&t.arena, paste, truncation));
        send(&t, 1000, paste + truncation);
        EXPECT(&t, 'q', ' ', 'x', 'j');
        for (size_t i = 0; i < t.keys.count; i++)
            assert_int_equal(t.keys.items[i].pasted, i < 3);
        arena_free(&t.arena);
    }
}

TEST(a_paste_that_never_ends_does_not_lock_the_keyboard)
{
    Typist t = typist();
    send(&t, 0, "\033[200~a");
    send(&t, 6000, "q");
    EXPECT(&t, 'a', 'q');
    assert_false(t.keys.items[1].pasted);
    arena_free(&t.arena);
}

TEST(a_field_edits_whole_characters)
{
    TextField field;
    field_set(&field, "naïve 日本");
    const uint32_t codes[] = {INPUT_LEFT, INPUT_BACKSPACE, 0x1f600, INPUT_HOME, INPUT_DELETE,
                              'N',        INPUT_UP,        0x202e};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_true(field_edit(&field, (InputKey){.code = codes[i]}));
    assert_string_equal(field.text, "Naïve 😀本");
    field_edit(&field, (InputKey){.code = INPUT_END});
    field_edit(&field, (InputKey){.code = CONTROL('W')});
    assert_string_equal(field.text, "Naïve ");
}

TEST(a_full_field_says_so)
{
    TextField field = {0};
    size_t taken = 0;
    while (field_edit(&field, (InputKey){.code = 0x65e5}))
        taken++;
    assert_int_equal(taken, (sizeof field.text - 1) / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_spellings_of_keys_are_known),
        cmocka_unit_test(an_unknown_sequence_leaves_no_keys_behind),
        cmocka_unit_test(the_tail_of_a_split_sequence_is_never_a_letter),
        cmocka_unit_test(a_bracket_after_escape_is_a_key_and_swallows_no_other),
        cmocka_unit_test(the_newlines_of_a_long_unmarked_paste_submit_nothing),
        cmocka_unit_test(an_unmarked_paste_does_not_confirm_but_typing_on_a_slow_link_does),
        cmocka_unit_test(escape_waits_and_then_stands_alone),
        cmocka_unit_test(a_paste_is_only_text_however_it_is_split),
        cmocka_unit_test(a_paste_that_never_ends_does_not_lock_the_keyboard),
        cmocka_unit_test(a_field_edits_whole_characters),
        cmocka_unit_test(a_full_field_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
