/* DescribeAcls, for the ACLs that deny something on a topic, to any principal. */
#pragma once

#include "kafka/types.h"

typedef struct TopicDenial {
    const char *name; /* a topic, the prefix of some, or "*" */
    bool prefixed;
    int operation;
} TopicDenial;

typedef LIST(TopicDenial) DescribeAclsReply;

Call *describe_acls_start(Client *client, Route route);
bool describe_acls_finish(Call *call, Arena *arena, DescribeAclsReply *reply, Fault *fault);
bool describe_acls_decode(Payload payload, Arena *arena, DescribeAclsReply *reply, Fault *fault);
