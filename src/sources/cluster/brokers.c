/* What each broker says of itself: that it answers, its settings and its log directories. */
#include "sources/cluster/parts.h"

#include "base/text.h"
#include "model/throttles.h"

static const char *const broker_keys[] = {
    LEADER_THROTTLED_RATE,
    FOLLOWER_THROTTLED_RATE,
    "replica.alter.log.dirs.io.max.bytes.per.second",
    "advertised.listeners",
    "auto.create.topics.enable",
    "auto.leader.rebalance.enable",
    "broker.rack",
    "controller.listener.names",
    "controller.quorum.bootstrap.servers",
    "controller.quorum.voters",
    "default.replication.factor",
    "inter.broker.listener.name",
    "inter.broker.protocol.version",
    "listener.security.protocol.map",
    "listeners",
    "log.dir",
    "log.dirs",
    "message.max.bytes",
    "min.insync.replicas",
    "num.replica.fetchers",
    "offsets.topic.replication.factor",
    "process.roles",
    "replica.fetch.max.bytes",
    "replica.fetch.response.max.bytes",
    "replica.fetch.wait.max.ms",
    "replica.lag.time.max.ms",
    "sasl.enabled.mechanisms",
    "sasl.mechanism.inter.broker.protocol",
    "security.inter.broker.protocol",
    "socket.request.max.bytes",
    "unclean.leader.election.enable",
};

typedef Call *Starter(Look *look, Route route, const Broker *broker);

static void ask_each(Look *look, Part part, IdList only, Starter *start, Handler *handle)
{
    look_open(look, part, (Closing){0});
    FOR_EACH (Broker, broker, look->snapshot->brokers) {
        if (broker->state == BROKER_DOWN || (only.count && !ids_contain(only, broker->id)))
            continue;
        Address address = broker_address(broker);
        Call *call = start(look, look_route(look, address, LANE_MAIN), broker);
        look_await(look, (Task){part, handle, broker, address, .call = call});
    }
}

static Broker *asked_broker(const Task *task)
{
    return task->context;
}

static void fail(Look *look, const Task *task, const char *why)
{
    look_failed(look, task->part, "broker %d: %s", asked_broker(task)->id, why);
}

static Call *start_reach(Look *look, Route route, const Broker *broker)
{
    (void)broker;
    return api_versions_start(look->client, route);
}

static void on_reach(Look *look, Task *task)
{
    ApiVersions versions;
    Fault fault;
    look_learned(look, PART_REACH);
    if (api_versions_finish(task->call, &versions, &fault))
        return;
    Broker *broker = asked_broker(task);
    broker->state = BROKER_UNREACHABLE;
    broker->error = arena_strdup(&look->snapshot->arena, look_why(look, task->address, &fault));
    look_suspect(look, task->address, &fault);
}

void brokers_ask_reach(Look *look, IdList only)
{
    ask_each(look, PART_REACH, only, start_reach, on_reach);
}

static Call *start_configs(Look *look, Route route, const Broker *broker)
{
    Resource self = {RESOURCE_BROKER, arena_printf(&look->arena, "%d", broker->id)};
    return describe_configs_start(look->client, route,
                                  (DescribeConfigsAsk){&self, 1, broker_keys, COUNT_OF(broker_keys)});
}

static void on_configs(Look *look, Task *task)
{
    DescribeConfigsReply reply;
    Fault fault;
    if (!describe_configs_finish(task->call, &look->arena, &reply, &fault)) {
        fail(look, task, look_why(look, task->address, &fault));
    } else if (reply.count != 1) {
        fail(look, task, "its reply left the settings out");
    } else if (reply.items[0].code != KAFKA_OK) {
        fail(look, task, kafka_code_text(reply.items[0].code).text);
    } else {
        asked_broker(task)->configs = configs_from_reply(&look->snapshot->arena, &reply.items[0]);
        look_learned(look, PART_BROKER_CONFIGS);
    }
}

void brokers_ask_configs(Look *look, IdList only)
{
    ask_each(look, PART_BROKER_CONFIGS, only, start_configs, on_configs);
}

static Call *start_log_dirs(Look *look, Route route, const Broker *broker)
{
    (void)broker;
    return describe_log_dirs_start(look->client, route, (DescribeLogDirsAsk){0});
}

static void on_log_dirs(Look *look, Task *task)
{
    DescribeLogDirsReply reply;
    Fault fault;
    if (!describe_log_dirs_finish(task->call, &look->arena, &reply, &fault)) {
        fail(look, task, look_why(look, task->address, &fault));
        return;
    }
    if (!reply.count) {
        fail(look, task, "it names no directory, as it does for a user who may not describe the cluster");
        return;
    }
    Arena *arena = &look->snapshot->arena;
    Broker *broker = asked_broker(task);
    FOR_EACH (const DescribedLogDir, dir, reply)
        LIST_ADD(arena, broker->log_dirs,
                 (LogDir){arena_strdup(arena, dir->path), dir->code == KAFKA_STORAGE_ERROR, dir->total_bytes,
                          dir->usable_bytes, dir->cordoned, .logs = UNKNOWN});
    look_learned(look, PART_LOG_DIRS);
}

void brokers_ask_log_dirs(Look *look, IdList only)
{
    ask_each(look, PART_LOG_DIRS, only, start_log_dirs, on_log_dirs);
}

static void on_log_count(Look *look, Task *task)
{
    DescribeLogDirsReply reply;
    Fault fault;
    if (!describe_log_dirs_finish(task->call, &look->arena, &reply, &fault))
        return;
    FOR_EACH (const DescribedLogDir, described, reply)
        FOR_EACH (LogDir, dir, asked_broker(task)->log_dirs)
            if (text_equal(dir->path, described->path))
                dir->logs = (int64_t)described->replicas.count;
}

void brokers_count_logs(Look *look)
{
    FOR_EACH (Broker, broker, look->snapshot->brokers) {
        if (broker->state != BROKER_UP || broker->log_dirs.count < 2)
            continue;
        Address address = broker_address(broker);
        Call *call = describe_log_dirs_start(look->client, look_route(look, address, LANE_MAIN),
                                             (DescribeLogDirsAsk){.all_partitions = true});
        look_await(look, (Task){NO_PART, on_log_count, broker, address, .call = call});
    }
}

static void on_fenced(Look *look, Task *task)
{
    Snapshot *snapshot = look->snapshot;
    Contacts *contacts = &look->observer->contacts;
    DescribeClusterReply reply;
    Fault fault;
    if (!describe_cluster_finish(task->call, &look->arena, &reply, &fault))
        return;
    FOR_EACH (const NodeAddress, node, reply.nodes) {
        Broker *broker = (Broker *)snapshot_broker(snapshot, node->id);
        if (!broker || broker->state != BROKER_DOWN)
            continue;
        contacts_remember(contacts, &contacts->brokers, node);
        broker->host = arena_strdup(&snapshot->arena, node->address.host);
        broker->port = node->address.port;
        broker->rack = arena_strdup(&snapshot->arena, node->rack);
    }
}

static bool has_unplaced(const Snapshot *snapshot)
{
    FOR_EACH (const Broker, broker, snapshot->brokers)
        if (!broker->host)
            return true;
    return false;
}

void brokers_ask_fenced(Look *look)
{
    Address source = look->observer->source;
    ApiVersions versions;
    if (!has_unplaced(look->snapshot) || !client_versions(look->client, source, &versions) ||
        versions.keys[API_DESCRIBE_CLUSTER].newest < 2)
        return;
    Call *call = describe_cluster_start(look->client, look_route(look, source, LANE_MAIN), ENDPOINTS_BROKERS);
    look_await(look, (Task){NO_PART, on_fenced, NULL, source, .call = call});
}
