#include "unit.h"

#include "cli/prompt.h"

#define PASTED(text) "\033[200~" text "\033[201~"

static void assert_paced(int64_t pause, PasteRule rule, const char *keys, LineState wanted, const char *text)
{
    LineEditor editor = {.rule = rule};
    LineState reached = LINE_OPEN;
    for (int64_t now = 0; *keys && reached == LINE_OPEN; keys++, now += pause)
        reached = prompt_feed(&editor, (unsigned char)*keys, now);
    assert_string_equal(keys, "");
    assert_int_equal(reached, wanted);
    assert_string_equal(buf_text(&editor.text), text);
    buf_free(&editor.text);
}

static void assert_line(PasteRule rule, const char *keys, LineState wanted, const char *text)
{
    assert_paced(100, rule, keys, wanted, text);
}

TEST(typing_can_be_corrected)
{
    assert_line(PASTE_REFUSED, "\177lose daz\177ta\r", LINE_ENTERED, "lose data");
    assert_line(PASTE_REFUSED, "wrong\025caf\303\251\177e\n", LINE_ENTERED, "cafe");
    assert_line(PASTE_REFUSED, "a\033[D\033OA\033[1;5Cb\r", LINE_ENTERED, "ab");
}

TEST(a_paste_never_gives_the_phrase)
{
    assert_line(PASTE_REFUSED, PASTED("lose data\r"), LINE_PASTED, "");
    assert_line(PASTE_REFUSED, "lose " PASTED("data"), LINE_PASTED, "lose ");
    assert_line(PASTE_REFUSED, "\033" PASTED("lose data\n"), LINE_PASTED, "");
}

TEST(nor_does_one_that_the_terminal_did_not_mark)
{
    assert_paced(0, PASTE_REFUSED, "stop\r", LINE_HASTY, "");
    assert_paced(2, PASTE_REFUSED, "lose data\r", LINE_HASTY, "");
    assert_paced(0, PASTE_AS_TEXT, "disk gone\r", LINE_ENTERED, "disk gone");
}

TEST(a_pasted_newline_never_submits)
{
    assert_line(PASTE_AS_TEXT, PASTED("disk\ngone\r"), LINE_OPEN, "disk gone ");
    assert_paced(60000, PASTE_AS_TEXT, PASTED("disk\n"), LINE_OPEN, "disk ");
    assert_line(PASTE_AS_TEXT, PASTED("disk") "\r", LINE_ENTERED, "disk");
}

TEST(the_prompt_can_always_be_left)
{
    assert_line(PASTE_REFUSED, "\004", LINE_CANCELLED, "");
    assert_line(PASTE_REFUSED, "\033[200~\003", LINE_CANCELLED, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typing_can_be_corrected),
        cmocka_unit_test(a_paste_never_gives_the_phrase),
        cmocka_unit_test(nor_does_one_that_the_terminal_did_not_mark),
        cmocka_unit_test(a_pasted_newline_never_submits),
        cmocka_unit_test(the_prompt_can_always_be_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
