/* DescribeGroups, for groups that need not exist. Any broker tells whether the user may describe one. Only
 * its coordinator, once it has loaded, tells what else the user may do, and answers with no error. */
#pragma once

#include "kafka/types.h"

typedef struct DescribedGroup {
    const char *name;
    int code;
    int32_t operations;
    StringList clients; /* each member's client id; only of a group that uses the classic protocol */
} DescribedGroup;

typedef LIST(DescribedGroup) DescribeGroupsReply; /* never empty */

Call *describe_groups_start(Client *client, Route route, const char *const *groups, size_t count);
bool describe_groups_finish(Call *call, Arena *arena, DescribeGroupsReply *reply, Fault *fault);
bool describe_groups_decode(Payload payload, Arena *arena, DescribeGroupsReply *reply, Fault *fault);
