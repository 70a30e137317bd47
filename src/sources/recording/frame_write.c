/* What is unknown or empty is left out. A partition is [index, leader, epoch, replicas, isr], followed by
 * an object if it has a detail. */
#include "sources/recording/frame.h"

#define WORDS(...)                                                                                           \
    {                                                                                                        \
        (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))                   \
    }

const EnumNames frame_modes = WORDS("unknown", "kraft", "zookeeper");
const EnumNames frame_parts = WORDS("partitions", "reach", "min_isr", "topic_configs", "broker_configs",
                                    "eligible", "moves", "log_dirs", "quorum", "copies", "groups", "journal");
const EnumNames frame_broker_states = WORDS("up", "down", "unreachable", "unknown");
const EnumNames frame_config_sources = WORDS("unknown", "own", "cluster", "file", "default");
const EnumNames frame_reaches = WORDS("unknown", "yes", "no");
const EnumNames frame_scopes = WORDS("topic", "broker");

_Static_assert(PART_COUNT == 12, "each part needs a word above");

static void put_text(JsonWriter *json, const char *key, const char *text)
{
    if (text)
        json_put_string(json, key, text);
}

static void put_number(JsonWriter *json, const char *key, int64_t number)
{
    if (number >= 0)
        json_put_int(json, key, number);
}

static void put_flag(JsonWriter *json, const char *key, bool flag)
{
    if (flag)
        json_put_bool(json, key, true);
}

static void put_ids(JsonWriter *json, const char *key, IdList ids)
{
    if (ids.count)
        json_put_ids(json, key, ids);
}

static void put_uuid(JsonWriter *json, const char *key, Uuid id)
{
    if (uuid_known(id))
        json_put_string(json, key, uuid_format(id).text);
}

/* Writes a list as an array of objects, each filled by `put`. */
#define PUT_LIST(json, key, list, put)                                                                       \
    do {                                                                                                     \
        for (size_t at = 0; at < (list).count; at++) {                                                       \
            begin_item(json, key, at);                                                                       \
            put(json, &(list).items[at]);                                                                    \
            end_item(json, at + 1 == (list).count);                                                          \
        }                                                                                                    \
    } while (0)

static void begin_item(JsonWriter *json, const char *key, size_t at)
{
    if (at == 0)
        json_begin_array(json, key);
    json_begin_object(json, NULL);
}

static void end_item(JsonWriter *json, bool last)
{
    json_end_object(json);
    if (last)
        json_end_array(json);
}

static void put_config(JsonWriter *json, const Config *config)
{
    put_text(json, "key", config->key);
    put_text(json, "value", config->value);
    put_text(json, "source", frame_config_sources.names[config->source]);
}

static void put_log_dir(JsonWriter *json, const LogDir *dir)
{
    put_text(json, "path", dir->path);
    put_flag(json, "offline", dir->offline);
    put_number(json, "total_bytes", dir->total_bytes);
    put_number(json, "usable_bytes", dir->usable_bytes);
    put_flag(json, "cordoned", dir->cordoned);
    put_number(json, "logs", dir->logs);
}

static void put_broker(JsonWriter *json, const Broker *broker)
{
    put_number(json, "id", broker->id);
    put_text(json, "state", frame_broker_states.names[broker->state]);
    put_text(json, "host", broker->host);
    put_number(json, "port", broker->port);
    put_text(json, "rack", broker->rack);
    put_text(json, "error", broker->error);
    put_number(json, "since", broker->since);
    put_flag(json, "starting", broker->starting);
    PUT_LIST(json, "log_dirs", broker->log_dirs, put_log_dir);
    PUT_LIST(json, "configs", broker->configs, put_config);
}

static void put_epoch_end(JsonWriter *json, const EpochEnd *end)
{
    put_number(json, "epoch", end->epoch);
    put_number(json, "end", end->end);
}

static void put_log(JsonWriter *json, const ReplicaLog *log)
{
    put_number(json, "broker", log->broker);
    put_number(json, "last_epoch", log->last_epoch);
    put_number(json, "log_start", log->log_start);
    put_number(json, "log_end", log->log_end);
    put_number(json, "last_timestamp", log->last_timestamp);
    put_number(json, "size", log->size);
    put_number(json, "read_at", log->read_at ? log->read_at : UNKNOWN);
    put_text(json, "error", log->error);
    PUT_LIST(json, "epochs", log->epochs, put_epoch_end);
}

static void put_detail(JsonWriter *json, const PartitionDetail *detail)
{
    json_begin_object(json, NULL);
    put_flag(json, "eligible_known", detail->eligible_known);
    put_ids(json, "eligible", detail->eligible);
    put_ids(json, "last_leader", detail->last_leader);
    put_ids(json, "offline_replicas", detail->offline_replicas);
    put_ids(json, "adding", detail->adding);
    put_ids(json, "removing", detail->removing);
    put_ids(json, "observers", detail->observers);
    put_number(json, "unhealthy_since", detail->unhealthy_since);
    put_number(json, "last_high_watermark", detail->last_high_watermark);
    PUT_LIST(json, "copies", detail->logs, put_log);
    json_end_object(json);
}

static void put_partition(JsonWriter *json, const Partition *partition)
{
    json_begin_array(json, NULL);
    json_put_int(json, NULL, partition->index);
    json_put_known(json, NULL, partition->leader);
    json_put_known(json, NULL, partition->leader_epoch);
    json_put_ids(json, NULL, partition_replicas(partition));
    json_put_ids(json, NULL, partition_isr(partition));
    if (partition->detail)
        put_detail(json, partition->detail);
    json_end_array(json);
}

static void put_topic(JsonWriter *json, const Snapshot *snapshot, const Topic *topic)
{
    json_begin_object(json, NULL);
    put_text(json, "name", topic->name);
    put_uuid(json, "id", topic->id);
    put_number(json, "min_isr", topic->min_isr);
    put_text(json, "min_isr_source", frame_config_sources.names[topic->min_isr_source]);
    put_flag(json, "configs_known", topic->configs_known);
    PUT_LIST(json, "configs", topic->configs, put_config);
    json_begin_array(json, "partitions");
    for (size_t i = 0; i < topic->count; i++)
        put_partition(json, &snapshot->partitions.items[topic->first + i]);
    json_end_array(json);
    json_end_object(json);
}

static void put_commit(JsonWriter *json, const CommittedOffset *commit)
{
    put_text(json, "topic", commit->topic);
    put_number(json, "partition", commit->partition);
    put_number(json, "offset", commit->offset);
    put_number(json, "epoch", commit->epoch);
    put_number(json, "log_start", commit->log_start);
    put_number(json, "log_end", commit->log_end);
    put_number(json, "epoch_end", commit->epoch_end);
}

static void put_group(JsonWriter *json, const Group *group)
{
    put_text(json, "id", group->id);
    put_text(json, "state", group->state);
    put_text(json, "error", group->error);
    put_flag(json, "share", group->is_share);
    PUT_LIST(json, "commits", group->commits, put_commit);
}

static void put_node(JsonWriter *json, const QuorumNode *node)
{
    put_number(json, "id", node->id);
    put_text(json, "host", node->host);
    put_number(json, "port", node->port);
    put_text(json, "reach", frame_reaches.names[node->reach]);
    put_text(json, "error", node->error);
    put_number(json, "epoch", node->epoch);
    put_number(json, "leader", node->leader);
    put_flag(json, "moved", node->moved);
    put_number(json, "still_for", node->still_for > 0 ? node->still_for : UNKNOWN);
    put_number(json, "log_end", node->log_end);
    put_number(json, "lag", node->lag);
    put_number(json, "fetch_age", node->fetch_age);
    put_number(json, "caught_up_age", node->caught_up_age);
    put_uuid(json, "directory", node->directory);
    put_uuid(json, "other_directory", node->other_directory);
    put_number(json, "other_fetch_age", node->other_fetch_age);
}

static void put_term(JsonWriter *json, const EpochSpan *term)
{
    put_number(json, "at", term->at);
    put_number(json, "leader", term->leader);
    put_number(json, "first_epoch", term->first_epoch);
    put_number(json, "epoch", term->epoch);
    put_flag(json, "too_few", term->too_few);
}

static void put_quorum(JsonWriter *json, const Quorum *quorum)
{
    json_begin_object(json, "quorum");
    put_flag(json, "described", quorum->described);
    put_flag(json, "leaderless", quorum->leaderless);
    put_number(json, "leader", quorum->leader);
    put_number(json, "epoch", quorum->epoch);
    put_number(json, "high_watermark", quorum->high_watermark);
    put_number(json, "at", quorum->at > 0 ? quorum->at : UNKNOWN);
    put_number(json, "calm_since", quorum->calm_since > 0 ? quorum->calm_since : UNKNOWN);
    PUT_LIST(json, "terms", quorum->terms, put_term);
    PUT_LIST(json, "voters", quorum->voters, put_node);
    PUT_LIST(json, "observers", quorum->observers, put_node);
    json_end_object(json);
}

static void put_sample(JsonWriter *json, const Sample *sample)
{
    put_number(json, "at", sample->at);
    put_number(json, "partitions", sample->counts.partitions);
    put_number(json, "offline", sample->counts.offline);
    put_number(json, "under_replicated", sample->counts.under_replicated);
    put_number(json, "under_min_isr", sample->counts.under_min_isr);
    put_number(json, "at_min_isr", sample->counts.at_min_isr);
    put_number(json, "quorum_epoch", sample->quorum_epoch);
}

static void put_group_offset(JsonWriter *json, const GroupOffset *offset)
{
    put_text(json, "group", offset->group);
    put_number(json, "committed", offset->committed);
}

static void put_truncation(JsonWriter *json, const Truncation *truncation)
{
    put_text(json, "plan", truncation->plan);
    put_text(json, "topic", truncation->topic);
    put_uuid(json, "topic_id", truncation->topic_id);
    put_number(json, "partition", truncation->partition);
    put_number(json, "at", truncation->at);
    put_number(json, "offset", truncation->offset);
    put_ids(json, "absent", truncation->absent);
    put_ids(json, "rejoined", truncation->rejoined);
    PUT_LIST(json, "groups", truncation->groups, put_group_offset);
}

static void put_revert(JsonWriter *json, const PendingRevert *revert)
{
    put_text(json, "plan", revert->plan);
    put_text(json, "scope", frame_scopes.names[revert->scope]);
    put_text(json, "name", revert->name);
    put_text(json, "key", revert->key);
    put_text(json, "value", revert->value);
    put_text(json, "earlier", revert->earlier);
    put_number(json, "at", revert->at);
    put_flag(json, "in_use", revert->in_use);
}

static void put_lag_sample(JsonWriter *json, const char *key, LagSample reading)
{
    json_begin_object(json, key);
    put_number(json, "at", reading.at);
    put_number(json, "end", reading.end);
    put_number(json, "leader_end", reading.leader_end);
    json_end_object(json);
}

static void put_lag_history(JsonWriter *json, const LagHistory *history)
{
    put_text(json, "topic", history->topic);
    put_number(json, "partition", history->partition);
    put_number(json, "follower", history->follower);
    put_number(json, "leader", history->leader);
    put_flag(json, "has_moved", history->has_moved);
    put_lag_sample(json, "start", history->start);
    put_lag_sample(json, "middle", history->middle);
    put_lag_sample(json, "moved", history->moved);
    put_lag_sample(json, "last", history->last);
}

static void put_flap(JsonWriter *json, const Flap *flap)
{
    put_text(json, "topic", flap->topic);
    put_number(json, "partition", flap->partition);
    put_number(json, "follower", flap->follower);
    put_number(json, "leader", flap->leader);
    put_number(json, "drops", flap->drops);
    put_number(json, "first_at", flap->first_at);
    put_number(json, "last_at", flap->last_at);
}

static void put_transaction(JsonWriter *json, const HangingTransaction *transaction)
{
    put_text(json, "topic", transaction->topic);
    put_number(json, "partition", transaction->partition);
    put_number(json, "producer", transaction->producer);
    put_text(json, "id", transaction->id);
    put_number(json, "first_offset", transaction->first_offset);
    put_number(json, "last_timestamp", transaction->last_timestamp);
}

static void put_hanging(JsonWriter *json, const HangingTransactions *hanging)
{
    if (!hanging->state.at)
        return;
    json_begin_object(json, "hanging");
    put_number(json, "at", hanging->state.at);
    put_text(json, "error", hanging->state.error);
    PUT_LIST(json, "found", hanging->found, put_transaction);
    json_end_object(json);
}

static void put_parts(JsonWriter *json, const Snapshot *snapshot)
{
    json_begin_object(json, "parts");
    for (Part part = 0; part < PART_COUNT; part++) {
        json_begin_object(json, frame_parts.names[part]);
        put_number(json, "at", snapshot->parts[part].at ? snapshot->parts[part].at : UNKNOWN);
        put_text(json, "error", snapshot->parts[part].error);
        json_end_object(json);
    }
    json_end_object(json);
}

void frame_write(JsonWriter *json, const Snapshot *snapshot)
{
    json_begin_object(json, NULL);
    json_put_int(json, "at", snapshot->at);
    put_text(json, "cluster_id", snapshot->cluster_id);
    put_text(json, "mode", frame_modes.names[snapshot->mode]);
    put_number(json, "controller", snapshot->controller);
    put_flag(json, "migrating", snapshot->migrating);
    put_flag(json, "eligible_enabled", snapshot->eligible_enabled);
    put_flag(json, "frozen", snapshot->frozen);
    put_flag(json, "zookeeper_down", snapshot->zookeeper_down);
    put_flag(json, "moves_out_of_view", snapshot->moves_out_of_view);
    json_put_strings(json, "gaps", &snapshot->gaps);
    put_parts(json, snapshot);
    PUT_LIST(json, "brokers", snapshot->brokers, put_broker);
    json_begin_array(json, "topics");
    FOR_EACH (const Topic, topic, snapshot->topics)
        put_topic(json, snapshot, topic);
    json_end_array(json);
    PUT_LIST(json, "groups", snapshot->groups, put_group);
    put_hanging(json, &snapshot->hanging);
    put_quorum(json, &snapshot->quorum);
    PUT_LIST(json, "samples", snapshot->past.samples, put_sample);
    PUT_LIST(json, "cuts", snapshot->past.truncations, put_truncation);
    PUT_LIST(json, "debts", snapshot->past.reverts, put_revert);
    PUT_LIST(json, "trails", snapshot->past.lag_histories, put_lag_history);
    PUT_LIST(json, "flaps", snapshot->past.flaps, put_flap);
    json_end_object(json);
}
