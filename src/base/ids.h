/* Short lists of node ids. An IdList is a view, passed by value; it owns nothing. */
#pragma once

#include "base/arena.h"

#define NO_NODE (-1)
/* Limits on input: the functions here take quadratic time. */
#define MOST_IDS 1000 /* in one list of replicas or voters */
#define MOST_BROKERS 4000

typedef struct IdList {
    const int32_t *ids;
    size_t count;
} IdList;

/* A list that lives as long as the enclosing block: IDS(1, 2, 3). */
#define IDS(...) ((IdList){(const int32_t[]){__VA_ARGS__}, COUNT_OF(((const int32_t[]){__VA_ARGS__}))})

/* FOR_EACH_ID (broker, replicas) visits each id as the int32_t `broker`. */
#define FOR_EACH_ID(id, list)                                                                                \
    for (int32_t id, id##_at = 0; (size_t)id##_at < (list).count && (id = (list).ids[id##_at], true);        \
         id##_at++)

static inline bool ids_contain(IdList list, int32_t id)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.ids[i] == id)
            return true;
    return false;
}

/* The order too. */
static inline bool ids_equal(IdList a, IdList b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (a.ids[i] != b.ids[i])
            return false;
    return true;
}

static inline bool ids_start_with(IdList list, IdList head)
{
    return list.count >= head.count && ids_equal((IdList){list.ids, head.count}, head);
}

bool ids_subset(IdList part, IdList whole);
bool ids_same_set(IdList a, IdList b);
/* The first id that occurs twice, or NO_NODE. */
int32_t ids_repeated(IdList list);

/* These return a list in the arena, and keep the order. */
IdList ids_copy(Arena *arena, IdList list);
IdList ids_with(Arena *arena, IdList list, int32_t id); /* `list` itself if it has the id */
IdList ids_union(Arena *arena, IdList first, IdList then);
IdList ids_minus(Arena *arena, IdList list, IdList unwanted);
IdList ids_common(Arena *arena, IdList list, IdList other);
IdList ids_sorted(Arena *arena, IdList list);
