/* Tells typing from a paste that the terminal did not mark. A slow link delivers typed keys a few at a time,
 * while a paste comes all at once. */
#pragma once

#include "base/base.h"

/* How the text of one line has arrived. Zeroed, it is ready. */
typedef struct Typing {
    int64_t last_at;
    size_t characters, bursts;
} Typing;

/* Counts a character that was added to the line, at a monotonic time. */
void typing_note(Typing *typing, int64_t at);
bool typing_is_paste(const Typing *typing);
