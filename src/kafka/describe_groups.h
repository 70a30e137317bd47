/* DescribeGroups, for what the user may do to one group, which need not exist. Any broker tells whether the
 * user may describe it; only its coordinator tells the rest. */
#pragma once

#include "kafka/types.h"

typedef struct DescribeGroupReply {
    int code;
    int32_t operations;
} DescribeGroupReply;

Call *describe_group_start(Client *client, Route route, const char *group);
bool describe_group_finish(Call *call, DescribeGroupReply *reply, Fault *fault);
bool describe_group_decode(Payload payload, DescribeGroupReply *reply, Fault *fault);
