/* Whether ACLs keep topics or groups out of Kafka's lists. A name that the user may not describe is refused
 * whether or not it exists, so asking about a name shows what a list cannot. */
#include "sources/cluster/parts.h"

#include "base/clock.h"
#include "base/text.h"
#include "sources/cluster/permissions.h"

#include <stdio.h>

enum {
    ANSWER_KEPT = 30000,
    LEAST_PATIENCE = 500, /* even if silent nodes have used the scan's time up */
};

static int64_t deadline_of(const Scan *scan)
{
    int64_t now = clock_monotonic(), share = scan->collector->settings->timeout / 2;
    return MAX_OF(MIN_OF(scan->deadline, now + share), now + LEAST_PATIENCE);
}

static bool is_due(const AclVisibility *visibility)
{
    return clock_monotonic() >= visibility->good_until;
}

static void learn(AclVisibility *visibility, const char *why)
{
    visibility->good_until = clock_monotonic() + ANSWER_KEPT;
    snprintf(visibility->why, sizeof visibility->why, "%s", why ? why : "");
}

static const char *recall(Scan *scan, const AclVisibility *visibility)
{
    return visibility->why[0] ? arena_strdup(&scan->arena, visibility->why) : NULL;
}

/* One that does not serve the request is not Kafka, and has none of its ACLs. */
static bool has_no_acls(const Scan *scan, const Fault *fault)
{
    ApiVersions versions;
    return fault->code == KAFKA_SECURITY_DISABLED ||
           (client_versions(scan->client, scan->collector->source, &versions) &&
            !versions.keys[API_DESCRIBE_ACLS].served);
}

/* Any ACL can hide a topic: a Deny overrides the permission to describe all topics, and an Allow for another
 * user ends allow.everyone.if.no.acl.found. Which of them do is for the authorizer to say. */
static void try_patterns(Scan *scan, AclVisibility *visibility, const DescribeAclsReply *all,
                         int64_t deadline)
{
    DescribeAclsReply patterns = {0};
    PermissionList permissions = {0};
    FOR_EACH (const TopicPattern, pattern, *all) {
        const char *name =
            pattern->prefixed ? arena_printf(&scan->arena, "%s" ANY_NAME, pattern->name) : pattern->name;
        if (text_equal(name, "*") || snapshot_topic(scan->snapshot, name))
            continue;
        LIST_ADD(&scan->arena, patterns, *pattern);
        LIST_ADD(&scan->arena, permissions, (Permission){OPERATION_DESCRIBE, ON_TOPIC, name, ACL_UNKNOWN});
    }
    permissions_read(scan->collector, scan->snapshot, &permissions, deadline);
    bool all_held = true;
    for (size_t i = 0; i < patterns.count; i++) {
        const TopicPattern *pattern = &patterns.items[i];
        all_held &= permissions.items[i].decision == ACL_ALLOWED;
        if (permissions.items[i].decision == ACL_DENIED) {
            learn(visibility,
                  arena_printf(&scan->arena, "topics may be hidden: %s this user Describe on %s%s",
                               pattern->denies ? "an ACL denies" : "no ACL allows", pattern->name,
                               pattern->prefixed ? "*" : ""));
            return;
        }
    }
    if (all_held)
        learn(visibility, NULL);
}

/* Learns nothing if no answer comes. */
static void read_acls(Scan *scan, AclVisibility *visibility, int64_t deadline)
{
    DescribeAclsReply patterns;
    Fault fault;
    Route route = {scan->collector->source, LANE_MAIN, deadline};
    if (describe_acls_finish(describe_acls_start(scan->client, route), &scan->arena, &patterns, &fault))
        try_patterns(scan, visibility, &patterns, deadline);
    else if (has_no_acls(scan, &fault))
        learn(visibility, NULL);
    else if (fault.kind == FAULT_KAFKA || fault.kind == FAULT_UNSUPPORTED)
        learn(visibility, arena_printf(&scan->arena,
                                       "topics may be hidden, as the ACLs cannot be listed: %s. If this user "
                                       "sees them all, say so with --sees-all-topics",
                                       kafka_code_is_denial(fault.code) ? "that takes Describe on the cluster"
                                                                        : fault.message));
}

static AclDecision may_describe_all(Scan *scan, AclResourceType resource, int64_t deadline)
{
    Permission permission = {OPERATION_DESCRIBE, resource, NULL, ACL_UNKNOWN};
    permissions_read(scan->collector, scan->snapshot, &(PermissionList){&permission, 1, 1}, deadline);
    return permission.decision;
}

const char *hidden_topics(Scan *scan)
{
    AclVisibility *visibility = &scan->collector->topic_visibility;
    if (scan->collector->settings->sees_all_topics)
        return NULL;
    if (!is_due(visibility))
        return recall(scan, visibility);
    int64_t deadline = deadline_of(scan);
    AclDecision decision = may_describe_all(scan, ON_TOPIC, deadline);
    if (decision == ACL_DENIED)
        learn(visibility, "topics may be hidden: this user lacks Describe on all topics");
    else if (decision == ACL_ALLOWED)
        read_acls(scan, visibility, deadline);
    if (!visibility->good_until)
        return "no broker said whether ACLs hide topics from this user";
    return recall(scan, visibility);
}

/* Describe on the cluster lists them all. Without it, a Deny on some group could not be found. */
const char *hidden_groups(Scan *scan)
{
    AclVisibility *visibility = &scan->collector->group_visibility;
    if (!is_due(visibility))
        return recall(scan, visibility);
    int64_t deadline = deadline_of(scan);
    AclDecision decision = may_describe_all(scan, ON_CLUSTER, deadline);
    if (decision == ACL_UNKNOWN)
        decision = may_describe_all(scan, ON_GROUP, deadline);
    if (decision == ACL_DENIED)
        learn(visibility, "groups may be hidden: this user lacks Describe on the cluster");
    else if (decision == ACL_ALLOWED)
        learn(visibility, NULL);
    else if (!visibility->good_until)
        return "no broker said whether ACLs hide groups from this user";
    return recall(scan, visibility);
}
