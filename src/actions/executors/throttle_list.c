#include "actions/executors/throttle_list.h"

#include "base/buf.h"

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

bool throttle_list_covers(Arena *arena, const char *list, const StringList *items)
{
    StringList listed = split(arena, list);
    FOR_EACH (const char *, item, *items)
        if (!strings_contain(&listed, *item) && !strings_contain(&listed, "*"))
            return false;
    return true;
}

ListEdit throttle_list_edit(Arena *arena, const char *current, const char *pending, const char *earlier,
                            const StringList *wanted)
{
    StringList listed = split(arena, current), share = split(arena, pending),
               original = split(arena, earlier);
    if (strings_contain(&listed, "*"))
        return (ListEdit){current, ""};

    StringList after = {0}, ours = {0};
    FOR_EACH (const char *, item, listed) {
        if (strings_contain(&share, *item))
            LIST_ADD(arena, ours, *item);
        if (!strings_contain(&share, *item) || strings_contain(wanted, *item))
            LIST_ADD(arena, after, *item);
    }
    FOR_EACH (const char *, item, *wanted) {
        if (strings_contain(&after, *item))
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
