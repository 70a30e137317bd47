#include "base/string_set.h"

#include "base/text.h"

#include <string.h>

/* Where the text is, or would go. The number of slots is a power of two. */
static size_t *find_slot(const StringSet *set, const char *text)
{
    for (uint32_t hash = text_hash(text, strlen(text));; hash++) {
        size_t *slot = &set->slots[hash & (set->slot_count - 1)];
        if (!*slot || strcmp(set->list.items[*slot - 1], text) == 0)
            return slot;
    }
}

static void grow(Arena *arena, StringSet *set)
{
    set->slot_count = MAX_OF(set->slot_count * 2, 16);
    set->slots = ARENA_ARRAY(arena, size_t, set->slot_count);
    for (size_t i = 0; i < set->list.count; i++)
        *find_slot(set, set->list.items[i]) = i + 1;
}

bool string_set_add(Arena *arena, StringSet *set, const char *text)
{
    if (set->list.count >= set->slot_count / 2)
        grow(arena, set);
    size_t *slot = find_slot(set, text);
    if (*slot)
        return false;
    LIST_ADD(arena, set->list, text);
    *slot = set->list.count;
    return true;
}

size_t string_set_place(const StringSet *set, const char *text)
{
    size_t slot = set->slot_count ? *find_slot(set, text) : 0;
    return slot ? slot - 1 : set->list.count;
}

bool string_set_has(const StringSet *set, const char *text)
{
    return string_set_place(set, text) < set->list.count;
}
