/* AlterPartitionReassignments, a change. It goes to any KRaft broker, or under ZooKeeper to the controller.
 */
#pragma once

#include "kafka/types.h"

typedef struct ReassignmentAsk {
    const char *topic;
    int32_t partition;
    bool cancel;     /* the running reassignment */
    IdList replicas; /* otherwise the target */
} ReassignmentAsk;

Call *alter_reassignments_start(Client *client, Route route, const ReassignmentAsk *asks, size_t count);
bool alter_reassignments_finish(Call *call, Arena *arena, PartitionResults *reply, Fault *fault);
bool alter_reassignments_decode(Payload payload, Arena *arena, PartitionResults *reply, Fault *fault);
