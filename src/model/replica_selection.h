/* Which replicas to show beside their leaders, for a topic, a partition or some brokers. */
#pragma once

#include "base/error.h"
#include "model/followers.h"

typedef struct Selection {
    const char *topic; /* NULL: any */
    int32_t partition; /* UNKNOWN: any */
    IdList brokers;    /* empty: any */
} Selection;

/* It lives in its arena, and points into the snapshot. */
typedef struct Replicas {
    Arena *arena;
    const Snapshot *snapshot;
    Selection selection;
    PartitionList matching; /* worst first. With nothing selected, those that are short of a replica */
    PartitionList shown;    /* at most FOLLOWERS_SAMPLED of them */
    FollowerPairs pairs;    /* over all that match */
} Replicas;

/* Fails with STATUS_BAD_INPUT if the selection names what the snapshot does not have. */
bool replicas_choose(Replicas *replicas, Arena *arena, const Snapshot *snapshot, Selection selection,
                     Error *error);
/* Works the pairs out again, after more logs have been read into the snapshot. */
void replicas_judge(Replicas *replicas);
/* A named broker is shown beside its leader, and a named leader with all its followers. */
bool selection_concerns(Selection selection, int32_t replica, int32_t leader);
