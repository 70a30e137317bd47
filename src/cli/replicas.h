/* What `replicas` shows: which partitions, and their replicas as text or JSON. */
#pragma once

#include "base/doc.h"
#include "base/error.h"
#include "base/json_write.h"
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
/* Works the links out again, after more copies have been read into the snapshot. */
void replicas_judge(Replicas *replicas);

void replicas_explain(const Replicas *replicas, Doc *doc);
/* Adds the members of `replicas --json` to the open object. */
void replicas_json(const Replicas *replicas, JsonWriter *json);
