/* Topics and partitions as one word of a command line: "orders:0-5,9/payments". A bare name is a whole topic.
 * No topic's name has a colon, a comma or a slash. */
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

typedef struct PartitionRange {
    const char *topic;
    int32_t first, last; /* both UNKNOWN for the whole topic */
} PartitionRange;

/* As it was written, so ranges may overlap. */
typedef LIST(PartitionRange) PartitionSet;

/* Fails with STATUS_BAD_INPUT. */
bool partition_set_parse(Arena *arena, const char *text, PartitionSet *set, Error *error);
/* Whether each of Snapshot.partitions is in the set. What the snapshot lacks is ignored. */
const bool *partition_set_members(Arena *arena, const Snapshot *snapshot, PartitionSet set);
/* The word for these partitions of the snapshot, which may come in any order. */
const char *partition_set_text(Arena *arena, const Snapshot *snapshot, PartitionList partitions);
