/* Journals the unclean elections that the poller sees, and that no plan in the journal made. Kafka keeps no
 * record of them, so nothing else could warn of starting the old leader later. */
#pragma once

#include "model/snapshot.h"

typedef struct Elections Elections;

/* Never NULL. The folder must outlive it, and may be NULL. */
Elections *elections_new(const char *state_dir);
void elections_free(Elections *elections);

/* `previous` is of the same cluster, or NULL. A truncation that cannot be journaled is tried again for a
 * minute. */
void elections_see(Elections *elections, const Snapshot *snapshot, const Snapshot *previous);
/* The partitions of this snapshot whose new leader's log is still to be read; a limited number. */
PartitionList elections_unread(const Elections *elections, Arena *arena, const Snapshot *snapshot);
