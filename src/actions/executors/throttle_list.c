#include "actions/executors/throttle_list.h"

#include "base/buf.h"

#include <stdlib.h>
#include <string.h>

static StringList split(Arena *arena, const char *list)
{
    StringList items = {0};
    for (const char *at = list; at && *(at += strspn(at, ", "));) {
        size_t length = strcspn(at, ", ");
        LIST_ADD(arena, items, arena_strndup(arena, at, length));
        at += length;
    }
    return items;
}

static bool same_items(const StringList *a, const StringList *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

/* A list has up to several thousand items, so they are looked up in sorted copies. */
static StringList set_of(Arena *arena, StringList items)
{
    StringList set = {0};
    FOR_EACH (const char *, item, items)
        LIST_ADD(arena, set, *item);
    strings_sort_distinct(&set);
    return set;
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool has(const StringList *set, const char *item)
{
    return set->count > 0 && bsearch(&item, set->items, set->count, sizeof item, compare_items);
}

bool throttle_list_covers(Arena *arena, const char *list, const StringList *items)
{
    StringList listed = set_of(arena, split(arena, list));
    FOR_EACH (const char *, item, *items)
        if (!has(&listed, *item) && !has(&listed, "*"))
            return false;
    return true;
}

ListEdit throttle_list_edit(Arena *arena, const char *current, const char *pending, const char *earlier,
                            const StringList *wanted)
{
    StringList listed = split(arena, current), original = split(arena, earlier);
    StringList present = set_of(arena, listed), share = set_of(arena, split(arena, pending)),
               needed = set_of(arena, *wanted);
    if (has(&present, "*"))
        return (ListEdit){current, ""};

    StringList after = {0}, ours = {0};
    FOR_EACH (const char *, item, listed) {
        if (has(&share, *item))
            LIST_ADD(arena, ours, *item);
        if (!has(&share, *item) || has(&needed, *item))
            LIST_ADD(arena, after, *item);
    }
    FOR_EACH (const char *, item, *wanted) {
        if (has(&present, *item))
            continue;
        LIST_ADD(arena, after, *item);
        LIST_ADD(arena, ours, *item);
    }

    /* Where the items are the same, keep the spelling too. */
    ListEdit edit = {after.count ? strings_join(arena, &after, ",") : NULL, strings_join(arena, &ours, ",")};
    if (same_items(&after, &listed))
        edit.value = current;
    else if (same_items(&after, &original))
        edit.value = earlier;
    return edit;
}
