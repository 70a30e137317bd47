#include "base/typing.h"

enum {
    LEAST_PAUSE = 8, /* milliseconds between two bursts: far less than between two keystrokes */
    PASTED_BURST = 4 /* characters on average, and the length of the shortest phrase */
};

void typing_note(Typing *typing, int64_t at)
{
    typing->bursts += typing->characters == 0 || at - typing->last_at >= LEAST_PAUSE;
    typing->characters++;
    typing->last_at = at;
}

bool typing_is_paste(const Typing *typing)
{
    return typing->characters > 0 && typing->characters >= typing->bursts * PASTED_BURST;
}
