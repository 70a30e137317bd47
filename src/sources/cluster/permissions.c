#include "sources/cluster/permissions.h"

#include "base/clock.h"
#include "base/text.h"
#include "sources/cluster/parts.h"

#include <stdlib.h>
#include <string.h>

static const char *asked_name(const Right *right)
{
    return right->name ? right->name : ANY_NAME;
}

/* Kafka lists no operations for a user who may not describe a thing. Read and Alter would have implied
 * Describe, so they are lacked too; the others do not, and stay unknown. */
static Standing without_describe(Operation operation)
{
    bool implies =
        operation == OPERATION_DESCRIBE || operation == OPERATION_READ || operation == OPERATION_ALTER;
    return implies ? RIGHT_LACKED : RIGHT_UNKNOWN;
}

static Standing standing_in(int32_t operations, Operation operation)
{
    if (operations == OPERATIONS_UNTOLD)
        return RIGHT_UNKNOWN;
    return (uint32_t)operations >> operation & 1 ? RIGHT_HELD : RIGHT_LACKED;
}

/* For a topic or a group, any answer but a denial shows Describe. No operations at all is then not Kafka's
 * answer, but that of a look-alike which does not tell them. */
static Standing standing_by_name(int code, int32_t operations, Operation operation)
{
    if (kafka_code_is_denial(code))
        return without_describe(operation);
    if (operation == OPERATION_DESCRIBE)
        return RIGHT_HELD;
    return operations ? standing_in(operations, operation) : RIGHT_UNKNOWN;
}

static Call *start_cluster(Look *look, Route route, void *context)
{
    (void)context;
    return describe_cluster_start_with_operations(look->client, route);
}

static bool finish_cluster(Look *look, const Task *task, void *context, Fault *fault)
{
    DescribeClusterReply reply;
    if (!describe_cluster_finish(task->call, &look->arena, &reply, fault))
        return false;
    FOR_EACH (Right, right, *(RightList *)context)
        if (right->realm == ON_CLUSTER)
            right->standing = reply.operations ? standing_in(reply.operations, right->operation)
                                               : without_describe(right->operation);
    return true;
}

static Call *start_topics(Look *look, Route route, void *context)
{
    StringList names = {0};
    FOR_EACH (const Right, right, *(RightList *)context)
        if (right->realm == ON_TOPIC)
            LIST_ADD(&look->arena, names, asked_name(right));
    strings_sort_distinct(&names);
    MetadataAsk ask = {.topics = names.items, .topic_count = names.count, .with_operations = true};
    return metadata_start(look->client, route, ask);
}

static int compare_topics(const void *a, const void *b)
{
    return strcmp(((const MetadataTopic *)a)->name, ((const MetadataTopic *)b)->name);
}

static bool finish_topics(Look *look, const Task *task, void *context, Fault *fault)
{
    MetadataReply reply;
    if (!metadata_finish(task->call, &look->arena, &reply, fault))
        return false;
    metadata_release(&reply);
    LIST_SORT(reply.topics, compare_topics);
    FOR_EACH (Right, right, *(RightList *)context) {
        if (right->realm != ON_TOPIC || !reply.topics.count)
            continue;
        MetadataTopic key = {.name = asked_name(right)};
        const MetadataTopic *topic =
            bsearch(&key, reply.topics.items, reply.topics.count, sizeof key, compare_topics);
        if (topic)
            right->standing = standing_by_name(topic->code, topic->operations, right->operation);
    }
    return true;
}

static void on_group(Look *look, Task *task)
{
    Right *right = task->context;
    DescribeGroupsReply reply;
    Fault fault;
    if (describe_groups_finish(task->call, &look->arena, &reply, &fault))
        right->standing = standing_by_name(reply.items[0].code, reply.items[0].operations, right->operation);
    if (right->standing != RIGHT_UNKNOWN)
        look_drop(look, right);
}

/* All brokers are asked, since asking which one is the coordinator can create the offsets topic. */
static void ask_group(Look *look, Right *right)
{
    FOR_EACH (const Broker, broker, look->snapshot->brokers) {
        if (broker->state != BROKER_UP)
            continue;
        Address address = broker_address(broker);
        const char *name = asked_name(right);
        Call *call = describe_groups_start(look->client, look_route(look, address, LANE_MAIN), &name, 1);
        look_await(look, (Task){NO_PART, on_group, right, address, .call = call});
    }
}

void rights_read(Observer *observer, const Snapshot *snapshot, RightList *rights, int64_t deadline)
{
    Look look;
    look_begin(&look, observer, (Snapshot *)snapshot); /* tasks of NO_PART only read it */
    look.deadline = deadline;
    bool of_cluster = false, of_topics = false;
    FOR_EACH (Right, right, *rights) {
        of_cluster |= right->realm == ON_CLUSTER;
        of_topics |= right->realm == ON_TOPIC;
        if (right->realm == ON_GROUP)
            ask_group(&look, right);
    }
    int64_t patience = MAX_OF((deadline - clock_monotonic()) / 4, 1);
    if (of_cluster)
        errand_run(&look, (Errand){NO_PART, LANE_MAIN, patience, .start = start_cluster,
                                   .finish = finish_cluster, .context = rights});
    if (of_topics)
        errand_run(&look, (Errand){NO_PART, LANE_MAIN, patience, .start = start_topics,
                                   .finish = finish_topics, .context = rights});
    look_run(&look);
    look_end(&look);
}

const char *operation_name(Operation operation)
{
    static const char *const NAMES[] = {
        [OPERATION_ALL] = "All",
        [OPERATION_READ] = "Read",
        [OPERATION_ALTER] = "Alter",
        [OPERATION_DESCRIBE] = "Describe",
        [OPERATION_CLUSTER_ACTION] = "ClusterAction",
        [OPERATION_DESCRIBE_CONFIGS] = "DescribeConfigs",
        [OPERATION_ALTER_CONFIGS] = "AlterConfigs",
    };
    return NAMES[operation];
}

static const char *realm_noun(Realm realm)
{
    return realm == ON_TOPIC ? "topic" : "group";
}

const char *right_text(Arena *arena, const Right *right)
{
    const char *operation = operation_name(right->operation);
    if (right->realm == ON_CLUSTER)
        return arena_printf(arena, "%s on the cluster", operation);
    if (!right->name)
        return arena_printf(arena, "%s on all %ss", operation, realm_noun(right->realm));
    return arena_printf(arena, "%s on %s %s", operation, realm_noun(right->realm), right->name);
}

const char *right_arguments(Arena *arena, const Right *right)
{
    Buf text = {0};
    buf_printf(&text, "--operation %s ", operation_name(right->operation));
    if (right->realm == ON_CLUSTER) {
        buf_puts(&text, "--cluster");
    } else {
        buf_printf(&text, "--%s ", realm_noun(right->realm));
        text_shell_word(&text, right->name ? right->name : "*");
    }
    return buf_finish(&text, arena);
}

const char *rights_principal(Arena *arena, const Settings *settings)
{
    const Security *security = &settings->broker_security;
    if (!security_has_sasl(security) && !security_has_tls(security))
        return "User:ANONYMOUS";
    if (!security->sasl.username || security->sasl.delegation_token)
        return NULL;
    return arena_printf(arena, "User:%s", security->sasl.username);
}

const char *rights_grant_command(Arena *arena, const Settings *settings)
{
    const char *principal = rights_principal(arena, settings);
    Buf text = {0};
    buf_puts(&text, "kafka-acls.sh --bootstrap-server \"$BROKERS\" --add --allow-principal ");
    text_shell_word(&text, principal ? principal : "User:NAME");
    return buf_finish(&text, arena);
}
