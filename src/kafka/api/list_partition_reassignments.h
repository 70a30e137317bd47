/* ListPartitionReassignments: those that run. A KRaft broker forwards it; under ZooKeeper only the
 * controller answers, and the others fail with KAFKA_NOT_CONTROLLER. */
#pragma once

#include "kafka/types.h"

typedef struct ListedReassignment {
    const char *topic;
    int32_t partition;
    IdList replicas, adding, removing;
} ListedReassignment;

typedef LIST(ListedReassignment) ListReassignmentsReply;

Call *list_reassignments_start(Client *client, Route route);
bool list_reassignments_finish(Call *call, Arena *arena, ListReassignmentsReply *reply, Fault *fault);
bool list_reassignments_decode(Payload payload, Arena *arena, ListReassignmentsReply *reply, Fault *fault);
