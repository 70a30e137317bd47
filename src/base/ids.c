#include "base/ids.h"

bool ids_subset(IdList part, IdList whole)
{
    FOR_EACH_ID (id, part)
        if (!ids_contain(whole, id))
            return false;
    return true;
}

bool ids_same_set(IdList a, IdList b)
{
    return ids_subset(a, b) && ids_subset(b, a);
}

int32_t ids_repeated(IdList list)
{
    for (size_t i = 1; i < list.count; i++)
        if (ids_contain((IdList){list.ids, i}, list.ids[i]))
            return list.ids[i];
    return NO_NODE;
}

IdList ids_copy(Arena *arena, IdList list)
{
    return (IdList){arena_copy(arena, list.ids, list.count, sizeof *list.ids), list.count};
}

IdList ids_with(Arena *arena, IdList list, int32_t id)
{
    return ids_contain(list, id) ? list : ids_union(arena, list, (IdList){&id, 1});
}

IdList ids_union(Arena *arena, IdList first, IdList then)
{
    int32_t *ids = ARENA_ARRAY(arena, int32_t, first.count + then.count);
    size_t count = 0;
    FOR_EACH_ID (id, first)
        ids[count++] = id;
    FOR_EACH_ID (id, then)
        if (!ids_contain((IdList){ids, count}, id))
            ids[count++] = id;
    return (IdList){ids, count};
}

static IdList select_ids(Arena *arena, IdList list, IdList other, bool in_other)
{
    int32_t *ids = ARENA_ARRAY(arena, int32_t, list.count);
    size_t count = 0;
    FOR_EACH_ID (id, list)
        if (ids_contain(other, id) == in_other)
            ids[count++] = id;
    return (IdList){ids, count};
}

IdList ids_minus(Arena *arena, IdList list, IdList unwanted)
{
    return select_ids(arena, list, unwanted, false);
}

IdList ids_common(Arena *arena, IdList list, IdList other)
{
    return select_ids(arena, list, other, true);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

IdList ids_sorted(Arena *arena, IdList list)
{
    int32_t *ids = arena_copy(arena, list.ids, list.count, sizeof *ids);
    sort_items(ids, list.count, sizeof *ids, compare_ids);
    return (IdList){ids, list.count};
}
