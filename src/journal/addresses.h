/* Which cluster last answered at an address, kept in the state folder. It finds the journal of a cluster that
 * is down. An address is any one word, such as "kafka-1:9092". */
#pragma once

#include "base/arena.h"

/* False if they were not saved. It makes no state folder: without one there is no journal to find. */
bool addresses_remember(const char *state_dir, const StringList *addresses, const char *cluster_id);
/* The distinct clusters of those that are known. */
StringList addresses_clusters(Arena *arena, const char *state_dir, const StringList *addresses);
