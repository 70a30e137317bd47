/* Whether ACLs keep topics or groups out of Kafka's lists. A name that the user may not describe is refused
 * whether or not it exists, so asking about a name shows what a list cannot. */
#include "sources/cluster/parts.h"

#include "base/clock.h"
#include "base/text.h"
#include "sources/cluster/permissions.h"

#include <stdio.h>

enum {
    ANSWER_KEPT = 30000,
    LEAST_PATIENCE = 500, /* even if silent nodes have used the look's time up */
};

static int64_t deadline_of(const Look *look)
{
    int64_t now = clock_monotonic(), share = look->observer->settings->timeout / 2;
    return MAX_OF(MIN_OF(look->deadline, now + share), now + LEAST_PATIENCE);
}

static bool is_due(const Blindness *blindness)
{
    return clock_monotonic() >= blindness->good_until;
}

static void learn(Blindness *blindness, const char *why)
{
    blindness->good_until = clock_monotonic() + ANSWER_KEPT;
    snprintf(blindness->why, sizeof blindness->why, "%s", why ? why : "");
}

static const char *recall(Look *look, const Blindness *blindness)
{
    return blindness->why[0] ? arena_strdup(&look->arena, blindness->why) : NULL;
}

/* One that does not serve the request is not Kafka, and has none of its ACLs. */
static bool has_no_acls(const Look *look, const Fault *fault)
{
    ApiVersions versions;
    return fault->code == KAFKA_SECURITY_DISABLED ||
           (client_versions(look->client, look->observer->source, &versions) &&
            !versions.keys[API_DESCRIBE_ACLS].served);
}

/* Any ACL can hide a topic: a Deny overrides the right to describe all topics, and an Allow for another user
 * ends allow.everyone.if.no.acl.found. Which of them do is for the authorizer to say. */
static void try_patterns(Look *look, Blindness *blindness, const DescribeAclsReply *all, int64_t deadline)
{
    DescribeAclsReply patterns = {0};
    RightList rights = {0};
    FOR_EACH (const TopicPattern, pattern, *all) {
        const char *name =
            pattern->prefixed ? arena_printf(&look->arena, "%s" ANY_NAME, pattern->name) : pattern->name;
        if (text_equal(name, "*") || snapshot_topic(look->snapshot, name))
            continue;
        LIST_ADD(&look->arena, patterns, *pattern);
        LIST_ADD(&look->arena, rights, (Right){OPERATION_DESCRIBE, ON_TOPIC, name, RIGHT_UNKNOWN});
    }
    rights_read(look->observer, look->snapshot, &rights, deadline);
    bool all_held = true;
    for (size_t i = 0; i < patterns.count; i++) {
        const TopicPattern *pattern = &patterns.items[i];
        all_held &= rights.items[i].standing == RIGHT_HELD;
        if (rights.items[i].standing == RIGHT_LACKED) {
            learn(blindness, arena_printf(&look->arena, "topics may be hidden: %s this user Describe on %s%s",
                                          pattern->denies ? "an ACL denies" : "no ACL allows", pattern->name,
                                          pattern->prefixed ? "*" : ""));
            return;
        }
    }
    if (all_held)
        learn(blindness, NULL);
}

/* Learns nothing if no answer comes. */
static void read_acls(Look *look, Blindness *blindness, int64_t deadline)
{
    DescribeAclsReply patterns;
    Fault fault;
    Route route = {look->observer->source, LANE_MAIN, deadline};
    if (describe_acls_finish(describe_acls_start(look->client, route), &look->arena, &patterns, &fault))
        try_patterns(look, blindness, &patterns, deadline);
    else if (has_no_acls(look, &fault))
        learn(blindness, NULL);
    else if (fault.kind == FAULT_KAFKA || fault.kind == FAULT_UNSUPPORTED)
        learn(blindness, arena_printf(&look->arena,
                                      "topics may be hidden, as the ACLs cannot be listed: %s. If this user "
                                      "sees them all, say so with --sees-all-topics",
                                      kafka_code_is_denial(fault.code) ? "that takes Describe on the cluster"
                                                                       : fault.message));
}

static Standing may_describe_all(Look *look, Realm realm, int64_t deadline)
{
    Right right = {OPERATION_DESCRIBE, realm, NULL, RIGHT_UNKNOWN};
    rights_read(look->observer, look->snapshot, &(RightList){&right, 1, 1}, deadline);
    return right.standing;
}

const char *hidden_topics(Look *look)
{
    Blindness *blindness = &look->observer->to_topics;
    if (look->observer->settings->sees_all_topics)
        return NULL;
    if (!is_due(blindness))
        return recall(look, blindness);
    int64_t deadline = deadline_of(look);
    Standing standing = may_describe_all(look, ON_TOPIC, deadline);
    if (standing == RIGHT_LACKED)
        learn(blindness, "topics may be hidden: this user lacks Describe on all topics");
    else if (standing == RIGHT_HELD)
        read_acls(look, blindness, deadline);
    if (!blindness->good_until)
        return "no broker said whether ACLs hide topics from this user";
    return recall(look, blindness);
}

/* Describe on the cluster lists them all. Without it, a Deny on some group could not be found. */
const char *hidden_groups(Look *look)
{
    Blindness *blindness = &look->observer->to_groups;
    if (!is_due(blindness))
        return recall(look, blindness);
    int64_t deadline = deadline_of(look);
    Standing standing = may_describe_all(look, ON_CLUSTER, deadline);
    if (standing == RIGHT_UNKNOWN)
        standing = may_describe_all(look, ON_GROUP, deadline);
    if (standing == RIGHT_LACKED)
        learn(blindness, "groups may be hidden: this user lacks Describe on the cluster");
    else if (standing == RIGHT_HELD)
        learn(blindness, NULL);
    else if (!blindness->good_until)
        return "no broker said whether ACLs hide groups from this user";
    return recall(look, blindness);
}
