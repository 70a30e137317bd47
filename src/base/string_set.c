#include "base/string_set.h"

#include <string.h>

/* Where the text is, or would go. The hash is FNV-1a, and the number of slots a power of two. */
static const char **find_slot(const StringSet *set, const char *text)
{
    uint32_t hash = 2166136261U;
    for (const char *at = text; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 16777619U;
    for (;; hash++) {
        const char **slot = &set->slots[hash & (set->slot_count - 1)];
        if (!*slot || strcmp(*slot, text) == 0)
            return slot;
    }
}

static void grow(Arena *arena, StringSet *set)
{
    set->slot_count = MAX_OF(set->slot_count * 2, 16);
    set->slots = ARENA_ARRAY(arena, const char *, set->slot_count);
    FOR_EACH (const char *, text, set->list)
        *find_slot(set, *text) = *text;
}

bool string_set_add(Arena *arena, StringSet *set, const char *text)
{
    if (set->list.count >= set->slot_count / 2)
        grow(arena, set);
    const char **slot = find_slot(set, text);
    if (*slot)
        return false;
    *slot = text;
    LIST_ADD(arena, set->list, text);
    return true;
}

bool string_set_has(const StringSet *set, const char *text)
{
    return set->slot_count && *find_slot(set, text);
}
