/* The lists by which Kafka's Java client limits what a client file may reach. A list that cannot be
 * understood allows nothing. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Whether `pattern`, a Java regular expression, matches the whole name. Fails with STATUS_BAD_INPUT. */
bool allowlist_check_name(Arena *arena, const char *pattern, const char *name, Error *error);
/* Whether the path is in or under one of `paths`, which has commas between them. Links are followed. Fails
 * with STATUS_BAD_INPUT. */
bool allowlist_check_path(Arena *arena, const char *paths, const char *path, Error *error);
/* Whether the JVM's system property is a list that has the item. `if_unset` is the answer with no list. */
bool allowlist_has(Arena *arena, const char *property, const char *item, bool if_unset);
