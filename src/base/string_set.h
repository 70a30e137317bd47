/* Distinct strings in the order of their first coming, for when there can be thousands. A zeroed set is
 * empty. It lives in one arena, and copies no string. */
#pragma once

#include "base/arena.h"

typedef struct StringSet {
    StringList list;
    size_t *slots; /* private: places in `list`, plus one, by hash */
    size_t slot_count;
} StringSet;

/* False if it was there already. */
bool string_set_add(Arena *arena, StringSet *set, const char *text);
bool string_set_has(const StringSet *set, const char *text);
/* Where in `list` it is, or else the list's count. A list of values in the same order makes the set a map. */
size_t string_set_place(const StringSet *set, const char *text);
