/* DescribeAcls, for the topic names that have an ACL, of any principal. */
#pragma once

#include "kafka/types.h"

typedef struct TopicPattern {
    const char *name; /* a topic, the prefix of some, or "*" */
    bool prefixed;
    bool denies; /* one of its ACLs is a Deny */
} TopicPattern;

typedef LIST(TopicPattern) DescribeAclsReply;

Call *describe_acls_start(Client *client, Route route);
bool describe_acls_finish(Call *call, Arena *arena, DescribeAclsReply *reply, Fault *fault);
bool describe_acls_decode(Payload payload, Arena *arena, DescribeAclsReply *reply, Fault *fault);
