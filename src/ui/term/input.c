#include "ui/term/input.h"

#include "base/clock.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* After this much silence, a sequence or a paste that never ended is given up, so that keys work again. */
#define PATIENCE SECONDS(5)
/* More keys than this at once are a paste, though the terminal did not mark it. */
#define MOST_TYPED_AT_ONCE 16

static uint32_t sequence_code(const char *parameters, char final)
{
    static const struct {
        const char *parameters; /* NULL: any, such as those of Shift and Ctrl */
        char final;
        uint32_t code;
    } sequences[] = {
        {NULL, 'A', INPUT_UP},       {NULL, 'B', INPUT_DOWN},   {NULL, 'C', INPUT_RIGHT},
        {NULL, 'D', INPUT_LEFT},     {NULL, 'H', INPUT_HOME},   {NULL, 'F', INPUT_END},
        {NULL, 'Z', INPUT_BACK_TAB}, {NULL, 'P', INPUT_F1},     {"1", '~', INPUT_HOME},
        {"7", '~', INPUT_HOME},      {"4", '~', INPUT_END},     {"8", '~', INPUT_END},
        {"3", '~', INPUT_DELETE},    {"5", '~', INPUT_PAGE_UP}, {"6", '~', INPUT_PAGE_DOWN},
        {"11", '~', INPUT_F1},
    };
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        if (sequences[i].final == final &&
            (!sequences[i].parameters || text_equal(sequences[i].parameters, parameters)))
            return sequences[i].code;
    return 0;
}

static void enter(Input *input, InputState state)
{
    input->state = state;
    input->held_count = 0;
    memset(input->held, 0, sizeof input->held);
}

static void hold(Input *input, unsigned char byte)
{
    if (input->held_count + 1 < sizeof input->held)
        input->held[input->held_count++] = (char)byte;
}

/* Each of these takes one byte in its state, and returns the key that it completes, or 0. */

static uint32_t take_plain(Input *input, unsigned char byte)
{
    enter(input, INPUT_GROUND);
    if (byte >= 0xc0) {
        input->state = INPUT_IN_CHARACTER;
        hold(input, byte);
        return 0;
    }
    if (byte == '\n')
        return INPUT_ENTER;
    if (byte == '\b')
        return INPUT_BACKSPACE;
    return byte < 0x80 ? byte : 0;
}

static uint32_t take_in_character(Input *input, unsigned char byte)
{
    if ((byte & 0xc0) != 0x80)
        return take_plain(input, byte);
    hold(input, byte);
    const char *at = input->held;
    uint32_t character = text_next(&at);
    if (character == TEXT_INVALID)
        return 0;
    enter(input, INPUT_GROUND);
    return character;
}

static uint32_t take_in_sequence(Input *input, unsigned char byte)
{
    /* The Linux console's function keys have a second bracket. */
    if ((byte >= 0x20 && byte < 0x40) || (byte == '[' && input->held_count == 0)) {
        hold(input, byte);
        return 0;
    }
    input->state = INPUT_GROUND;
    if (byte == '~' && (text_equal(input->held, "200") || text_equal(input->held, "201"))) {
        input->pasting = input->held[2] == '0';
        return 0;
    }
    return input->held[0] == '[' ? 0 : sequence_code(input->held, (char)byte);
}

static uint32_t take(Input *input, unsigned char byte, bool last)
{
    InputState state = input->state;
    if (byte == INPUT_ESCAPE) {
        enter(input, INPUT_AFTER_ESCAPE);
        return state == INPUT_AFTER_ESCAPE ? INPUT_ESCAPE : 0;
    }
    /* No command is on these letters, and a digit that is a key comes alone. */
    if (state == INPUT_AFTER_REPORTED_BRACKET && !strchr("ABCDFHZ", byte) && (last || !isdigit(byte)))
        return take_plain(input, byte);
    if (state == INPUT_IN_SEQUENCE || state == INPUT_AFTER_LATE_BRACKET ||
        state == INPUT_AFTER_REPORTED_BRACKET) {
        input->state = INPUT_IN_SEQUENCE;
        return take_in_sequence(input, byte);
    }
    if (state == INPUT_IN_CHARACTER)
        return take_in_character(input, byte);
    if (state != INPUT_GROUND && (byte == '[' || byte == 'O')) {
        bool doubtful = state == INPUT_AFTER_REPORTED_ESCAPE && byte == '[';
        enter(input, doubtful ? INPUT_AFTER_LATE_BRACKET : INPUT_IN_SEQUENCE);
        return 0;
    }
    if (state == INPUT_AFTER_ESCAPE) {
        /* Alt with a key, or Esc and a key run together. Going back is the harmless reading of both. */
        enter(input, INPUT_GROUND);
        return INPUT_ESCAPE;
    }
    return take_plain(input, byte);
}

static void add_key(const Input *input, uint32_t code, Arena *arena, KeyList *keys)
{
    InputKey key = {.code = code, .pasted = input->pasting, .at = input->last_byte_at};
    if (key.pasted && (code == INPUT_ENTER || code == INPUT_TAB))
        key.code = ' ';
    if (code && (!key.pasted || key_is_text(key)))
        LIST_ADD(arena, *keys, key);
}

void input_feed(Input *input, const char *bytes, size_t count, int64_t now, Arena *arena, KeyList *keys)
{
    size_t first = keys->count;
    if (count == 0 && now >= input_deadline(input)) {
        bool escape = input->state == INPUT_AFTER_ESCAPE;
        input->state = escape ? INPUT_AFTER_REPORTED_ESCAPE : INPUT_AFTER_REPORTED_BRACKET;
        add_key(input, escape ? INPUT_ESCAPE : '[', arena, keys);
    }
    if (count == 0)
        return;

    if (now - input->last_byte_at > PATIENCE) {
        enter(input, INPUT_GROUND);
        input->pasting = false;
    }
    input->last_byte_at = now;
    for (size_t i = 0; i < count; i++)
        add_key(input, take(input, (unsigned char)bytes[i], i + 1 == count), arena, keys);
    size_t together = keys->count - first;
    for (size_t i = first; i < keys->count; i++) {
        InputKey *key = &keys->items[i];
        key->crowded = together > 1;
        if (together > MOST_TYPED_AT_ONCE && key->code == INPUT_ENTER)
            *key = (InputKey){.code = ' ', .pasted = true, .crowded = true, .at = now};
    }
}

int64_t input_deadline(const Input *input)
{
    bool waiting =
        (input->state == INPUT_AFTER_ESCAPE || input->state == INPUT_AFTER_LATE_BRACKET) && !input->pasting;
    return waiting ? input->last_byte_at + input->escape_delay : INT64_MAX;
}

bool key_is_text(InputKey key)
{
    return key.code < INPUT_UP && !text_is_unsafe(key.code);
}
