/* A topic's list of throttled replicas: items such as "7:2", separated by commas, or a lone "*". */
#pragma once

#include "base/arena.h"

/* The longest value that Kafka keeps for a config. */
#define LONGEST_CONFIG 32767

typedef struct ListEdit {
    const char *value; /* what the config should be; NULL for not set */
    const char *ours;  /* the items in it, before or after the edit, that are the plan's to remove */
} ListEdit;

/* Makes the plan's share of a list exactly `wanted`, and keeps everybody else's items. `pending` is its
 * share so far, and `earlier` the config before it had one. Any string may be NULL. */
ListEdit throttle_list_edit(Arena *arena, const char *current, const char *pending, const char *earlier,
                            const StringList *wanted);
/* Whether a list throttles all of these items. */
bool throttle_list_covers(Arena *arena, const char *list, const StringList *items);
