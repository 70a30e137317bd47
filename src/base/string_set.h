/* Distinct strings in the order of their first coming, for when there can be thousands. A zeroed set is
 * empty. It lives in one arena, and copies no string. */
#pragma once

#include "base/arena.h"

typedef struct StringSet {
    StringList list;
    const char **slots; /* private: the same, by hash */
    size_t slot_count;
} StringSet;

/* False if it was there already. */
bool string_set_add(Arena *arena, StringSet *set, const char *text);
bool string_set_has(const StringSet *set, const char *text);
