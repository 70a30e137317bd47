/* Turns the terminal's bytes into keys. ncurses can do this too, but it forgets an escape sequence that a
 * slow link has split, and hands over the tail as ordinary keys. Here a tail never becomes a key. */
#pragma once

#include "base/arena.h"

#define CONTROL(letter) ((letter)&0x1f)

/* A key's code is its Unicode character, a CONTROL code, or one of these. */
enum {
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_HOME,
    INPUT_END,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_DELETE,
    INPUT_BACK_TAB,
    INPUT_F1,
};

typedef struct InputKey {
    uint32_t code;
    bool pasted;  /* surely part of a paste; then the code is always a printable character */
    bool crowded; /* it arrived together with others, as in a paste that the terminal did not mark */
    int64_t at;   /* when it was read */
} InputKey;

typedef LIST(InputKey) KeyList;

typedef enum InputState {
    INPUT_GROUND,
    INPUT_AFTER_ESCAPE,
    INPUT_AFTER_REPORTED_ESCAPE, /* it was taken for the Esc key, but the rest may only be late */
    INPUT_AFTER_LATE_BRACKET,    /* which is that rest, or the [ key */
    INPUT_AFTER_REPORTED_BRACKET,
    INPUT_IN_SEQUENCE,
    INPUT_IN_CHARACTER,
} InputState;

/* Zeroed, but for the delay, it is ready. Times are monotonic. */
typedef struct Input {
    int64_t escape_delay; /* how long an Esc waits to become a sequence */
    InputState state;
    bool pasting;
    char held[16]; /* the parameters of a sequence, or the bytes of a character */
    size_t held_count;
    int64_t last_byte_at;
} Input;

/* Adds the keys that these bytes complete. Call it with no bytes when input_deadline passes. */
void input_feed(Input *input, const char *bytes, size_t count, int64_t now, Arena *arena, KeyList *keys);
/* When a waiting Esc or [ becomes a key, or INT64_MAX. */
int64_t input_deadline(const Input *input);
bool key_is_text(InputKey key);
