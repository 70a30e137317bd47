/* The groups that an outage stops. */
#pragma once

#include "model/snapshot.h"

typedef struct GroupHit {
    const Group *group;
    size_t offline;      /* how many of the partitions with a committed offset are */
    bool no_coordinator; /* its partition of __consumer_offsets is offline */
} GroupHit;

typedef LIST(GroupHit) GroupsHit;

GroupHit group_hit(const Snapshot *snapshot, const Group *group);
/* By id, in the arena. Kafka lists no group whose coordinator is offline, so these are only in a snapshot
 * that read them earlier. */
GroupsHit groups_hit(Arena *arena, const Snapshot *snapshot);
