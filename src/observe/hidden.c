/* Whether ACLs keep topics or groups out of Kafka's lists. A name that the user may not describe is refused
 * whether or not it exists, so asking about a name shows what a list cannot. */
#include "observe/parts.h"

#include "base/clock.h"
#include "base/text.h"
#include "observe/rights.h"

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

/* A Deny overrides the right to describe all topics. Reading ACLs takes Describe on the cluster. */
static DescribeAclsReply read_denials(Look *look, int64_t deadline)
{
    DescribeAclsReply all, blinding = {0};
    Fault fault;
    Route route = {look->observer->source, LANE_MAIN, deadline};
    describe_acls_finish(describe_acls_start(look->client, route), &look->arena, &all, &fault);
    FOR_EACH (const TopicDenial, denial, all)
        if ((denial->operation == OPERATION_DESCRIBE || denial->operation == OPERATION_ALL) &&
            !text_equal(denial->name, "*") && !snapshot_topic(look->snapshot, denial->name))
            LIST_ADD(&look->arena, blinding, *denial);
    return blinding;
}

/* Which of the Denies are meant for this user is for the authorizer to say. */
static const char *denied_topics(Look *look, int64_t deadline)
{
    DescribeAclsReply denials = read_denials(look, deadline);
    RightList rights = {0};
    FOR_EACH (const TopicDenial, denial, denials)
        LIST_ADD(&look->arena, rights, (Right){OPERATION_DESCRIBE, ON_TOPIC, denial->name, RIGHT_UNKNOWN});
    rights_read(look->observer, look->snapshot, &rights, deadline);
    for (size_t i = 0; i < rights.count; i++)
        if (rights.items[i].standing == RIGHT_LACKED)
            return arena_printf(&look->arena,
                                "topics may be hidden: an ACL denies this user Describe on %s%s",
                                denials.items[i].name, denials.items[i].prefixed ? "*" : "");
    return NULL;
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
    if (!is_due(blindness))
        return recall(look, blindness);
    int64_t deadline = deadline_of(look);
    Standing standing = may_describe_all(look, ON_TOPIC, deadline);
    if (standing == RIGHT_LACKED)
        learn(blindness, "topics may be hidden: this user lacks Describe on all topics");
    else if (standing == RIGHT_HELD)
        learn(blindness, denied_topics(look, deadline));
    else if (!blindness->good_until)
        return "no broker said whether ACLs hide topics from this user";
    return recall(look, blindness);
}

/* Either right lists them all. */
const char *hidden_groups(Look *look)
{
    Blindness *blindness = &look->observer->to_groups;
    if (!is_due(blindness))
        return recall(look, blindness);
    int64_t deadline = deadline_of(look);
    Standing standing = may_describe_all(look, ON_CLUSTER, deadline);
    if (standing != RIGHT_HELD)
        standing = may_describe_all(look, ON_GROUP, deadline);
    if (standing == RIGHT_LACKED)
        learn(blindness, "groups may be hidden: this user lacks Describe on the cluster and on all groups");
    else if (standing == RIGHT_HELD)
        learn(blindness, NULL);
    else if (!blindness->good_until)
        return "no broker said whether ACLs hide groups from this user";
    return recall(look, blindness);
}
