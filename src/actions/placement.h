/* Chooses the brokers for new replicas. It is pure, and the same questions always get the same answers.
 * Starting costs one pass over the partitions, and each choice one pass over the brokers. */
#pragma once

#include "model/snapshot.h"

typedef struct Placement Placement;

/* One new replica of a partition. */
typedef struct Vacancy {
    IdList staying; /* the replicas that it will stand beside */
    int64_t bytes;  /* or UNKNOWN */
    bool leads;     /* it will be first in the list */
} Vacancy;

typedef struct Choice {
    int32_t broker; /* NO_NODE if none can take it */
    bool shares_rack;
    bool no_room; /* there is none only because of disk space */
} Choice;

/* Why a broker cannot take replicas, as the rest of a sentence ("is down"); NULL if it can. */
const char *placement_obstacle(const Broker *broker);

/* Chooses among the brokers with no obstacle that are in `only`, unless that is empty, and not in `never`.
 * `typical_bytes`, or UNKNOWN, is the size assumed of the replicas that they already hold. */
Placement *placement_new(Arena *arena, const Snapshot *snapshot, IdList only, IdList never,
                         int64_t typical_bytes);
/* Prefers a rack that the partition is not in, then a disk that is not nearly full, then the least load.
 * It changes nothing, so that a partition with several vacancies can still be given up whole. */
Choice placement_choose(const Placement *placement, Vacancy vacancy);
/* Counts a chosen replica in its broker's load. */
void placement_assign(Placement *placement, int32_t broker, int64_t bytes, bool leads);
/* The brokers that were assigned replicas and whose disks will then be nearly full. */
IdList placement_crowded(const Placement *placement, Arena *arena);

#define NEARLY_FULL_PERCENT 85
