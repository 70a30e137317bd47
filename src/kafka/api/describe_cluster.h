/* DescribeCluster: the brokers, fenced ones too; or, from a controller's listener, the controllers. */
#pragma once

#include "kafka/types.h"

typedef enum EndpointType {
    ENDPOINTS_BROKERS = 1,
    ENDPOINTS_CONTROLLERS = 2, /* Kafka 3.7 and later */
} EndpointType;

typedef struct DescribeClusterReply {
    const char *cluster_id;
    int32_t controller; /* from a controller: the active one, or NO_NODE; from a KRaft broker: random */
    NodeAddressList nodes;
    bool lists_fenced;  /* brokers of Kafka 4.0 and later */
    int32_t operations; /* none at all for a user who may not describe the cluster */
} DescribeClusterReply;

Call *describe_cluster_start(Client *client, Route route, EndpointType type);
/* The brokers, and what the user may do to the cluster. */
Call *describe_cluster_start_with_operations(Client *client, Route route);
bool describe_cluster_finish(Call *call, Arena *arena, DescribeClusterReply *reply, Fault *fault);
bool describe_cluster_decode(Payload payload, Arena *arena, DescribeClusterReply *reply, Fault *fault);
