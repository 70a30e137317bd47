#include "base/json_fields.h"
#include "model/limits.h"
#include "model/min_isr.h"

#include <string.h>

static const cJSON *first_row(Fields *fields, const cJSON *object, const char *key)
{
    const cJSON *array = field_array(fields, object, key);
    return array ? array->child : NULL;
}

/* Appends to a list what `read` makes of each element of an array. */
#define READ_LIST(fields, object, key, list, read)                                                           \
    for (const cJSON *row = first_row(fields, object, key); row; row = row->next)                            \
    LIST_ADD((fields)->arena, list, read(fields, row))

static Config read_config(Fields *fields, const cJSON *json)
{
    return (Config){field_needed_text(fields, json, "key"), field_text(fields, json, "value"),
                    field_word(fields, json, "source", frame_config_sources)};
}

static LogDir read_log_dir(Fields *fields, const cJSON *json)
{
    return (LogDir){field_needed_text(fields, json, "path"),   field_flag(fields, json, "offline"),
                    field_number(fields, json, "total_bytes"), field_number(fields, json, "usable_bytes"),
                    field_flag(fields, json, "cordoned"),      field_number(fields, json, "logs")};
}

static Broker read_broker(Fields *fields, const cJSON *json)
{
    Broker broker = {.id = field_needed_id(fields, json, "id"),
                     .state = field_word(fields, json, "state", frame_broker_states),
                     .host = field_text(fields, json, "host"),
                     .port = field_id(fields, json, "port"),
                     .rack = field_text(fields, json, "rack"),
                     .error = field_text(fields, json, "error"),
                     .since = field_number(fields, json, "since"),
                     .starting = field_flag(fields, json, "starting")};
    READ_LIST(fields, json, "log_dirs", broker.log_dirs, read_log_dir);
    READ_LIST(fields, json, "configs", broker.configs, read_config);
    return broker;
}

static EpochEnd read_epoch_end(Fields *fields, const cJSON *json)
{
    return (EpochEnd){field_needed_id(fields, json, "epoch"), field_number(fields, json, "end")};
}

static ReplicaLog read_log(Fields *fields, const cJSON *json)
{
    ReplicaLog log = {.broker = field_needed_id(fields, json, "broker"),
                      .last_epoch = field_id(fields, json, "last_epoch"),
                      .log_start = field_number(fields, json, "log_start"),
                      .log_end = field_number(fields, json, "log_end"),
                      .last_timestamp = field_number(fields, json, "last_timestamp"),
                      .size = field_number(fields, json, "size"),
                      .error = field_text(fields, json, "error")};
    int64_t read_at = field_number(fields, json, "read_at");
    log.read_at = MAX_OF(read_at, 0);
    READ_LIST(fields, json, "epochs", log.epochs, read_epoch_end);
    return log;
}

static void read_detail(Fields *fields, const cJSON *json, PartitionDetail *detail)
{
    detail->eligible_known = field_flag(fields, json, "eligible_known");
    detail->eligible = field_ids(fields, json, "eligible");
    detail->last_leader = field_ids(fields, json, "last_leader");
    detail->offline_replicas = field_ids(fields, json, "offline_replicas");
    detail->adding = field_ids(fields, json, "adding");
    detail->removing = field_ids(fields, json, "removing");
    detail->observers = field_ids(fields, json, "observers");
    detail->unhealthy_since = field_number(fields, json, "unhealthy_since");
    detail->last_high_watermark = field_number(fields, json, "last_high_watermark");
    READ_LIST(fields, json, "copies", detail->logs, read_log);
}

static void read_partition(Fields *fields, const cJSON *json, Snapshot *snapshot, Arena *scratch)
{
    int32_t index = (int32_t)element_number(fields, cJSON_GetArrayItem(json, 0), "index", INT32_MAX);
    if (!cJSON_IsArray(json) || cJSON_GetArraySize(json) < 5 || index == UNKNOWN) {
        fields_flaw(fields, "a partition is not [index, leader, epoch, replicas, isr]");
        return;
    }
    int32_t leader = (int32_t)element_number(fields, cJSON_GetArrayItem(json, 1), "leader", INT32_MAX);
    IdList replicas = element_ids(fields, scratch, cJSON_GetArrayItem(json, 3), "replicas");
    IdList isr = element_ids(fields, scratch, cJSON_GetArrayItem(json, 4), "isr");
    if (!replicas.count)
        fields_flaw(fields, "a partition has no replicas");
    Partition *partition = snapshot_add_partition(snapshot, index, leader, replicas, isr);
    partition->leader_epoch =
        (int32_t)element_number(fields, cJSON_GetArrayItem(json, 2), "epoch", INT32_MAX);
    const cJSON *detail = cJSON_GetArrayItem(json, 5);
    if (detail)
        read_detail(fields, detail, snapshot_edit_detail(snapshot, partition));
}

static void read_topic(Fields *fields, const cJSON *json, Snapshot *snapshot)
{
    Topic *topic =
        snapshot_add_topic(snapshot, field_needed_text(fields, json, "name"), field_uuid(fields, json, "id"));
    topic->min_isr = field_id(fields, json, "min_isr");
    topic->min_isr_source = field_word(fields, json, "min_isr_source", frame_config_sources);
    topic->configs_known = field_flag(fields, json, "configs_known");
    READ_LIST(fields, json, "configs", topic->configs, read_config);
    Arena scratch = {0};
    for (const cJSON *row = first_row(fields, json, "partitions"); row; row = row->next)
        read_partition(fields, row, snapshot, &scratch);
    arena_free(&scratch);
}

static CommittedOffset read_commit(Fields *fields, const cJSON *json)
{
    return (CommittedOffset){.topic = field_needed_text(fields, json, "topic"),
                             .partition = field_needed_id(fields, json, "partition"),
                             .epoch = field_id(fields, json, "epoch"),
                             .offset = field_number(fields, json, "offset"),
                             .log_start = field_number(fields, json, "log_start"),
                             .log_end = field_number(fields, json, "log_end"),
                             .epoch_end = field_number(fields, json, "epoch_end")};
}

static Group read_group(Fields *fields, const cJSON *json)
{
    Group group = {.id = field_needed_text(fields, json, "id"),
                   .state = field_text(fields, json, "state"),
                   .error = field_text(fields, json, "error"),
                   .is_share = field_flag(fields, json, "share")};
    READ_LIST(fields, json, "commits", group.commits, read_commit);
    return group;
}

static QuorumNode read_node(Fields *fields, const cJSON *json)
{
    return (QuorumNode){.id = field_needed_id(fields, json, "id"),
                        .host = field_text(fields, json, "host"),
                        .port = field_id(fields, json, "port"),
                        .reach = field_word(fields, json, "reach", frame_reaches),
                        .error = field_text(fields, json, "error"),
                        .epoch = field_id(fields, json, "epoch"),
                        .leader = field_id(fields, json, "leader"),
                        .log_end = field_number(fields, json, "log_end"),
                        .lag = field_number(fields, json, "lag"),
                        .moved = field_flag(fields, json, "moved"),
                        .still_for = field_number(fields, json, "still_for"),
                        .fetch_age = field_number(fields, json, "fetch_age"),
                        .caught_up_age = field_number(fields, json, "caught_up_age"),
                        .directory = field_uuid(fields, json, "directory"),
                        .other_directory = field_uuid(fields, json, "other_directory"),
                        .other_fetch_age = field_number(fields, json, "other_fetch_age")};
}

static EpochSpan read_term(Fields *fields, const cJSON *json)
{
    return (EpochSpan){field_number(fields, json, "at"), field_id(fields, json, "leader"),
                       field_needed_id(fields, json, "first_epoch"), field_needed_id(fields, json, "epoch"),
                       field_flag(fields, json, "too_few")};
}

static Quorum read_quorum(Fields *fields, const cJSON *json)
{
    Quorum quorum = {.described = field_flag(fields, json, "described"),
                     .leaderless = field_flag(fields, json, "leaderless"),
                     .leader = field_id(fields, json, "leader"),
                     .epoch = field_id(fields, json, "epoch"),
                     .high_watermark = field_number(fields, json, "high_watermark")};
    quorum.at = field_number(fields, json, "at");
    quorum.calm_since = field_number(fields, json, "calm_since");
    READ_LIST(fields, json, "terms", quorum.terms, read_term);
    READ_LIST(fields, json, "voters", quorum.voters, read_node);
    READ_LIST(fields, json, "observers", quorum.observers, read_node);
    return quorum;
}

static Sample read_sample(Fields *fields, const cJSON *json)
{
    Counts counts = {field_number(fields, json, "partitions"), field_number(fields, json, "offline"),
                     field_number(fields, json, "under_replicated"),
                     field_number(fields, json, "under_min_isr"), field_number(fields, json, "at_min_isr")};
    return (Sample){field_number(fields, json, "at"), counts, field_id(fields, json, "quorum_epoch")};
}

static GroupOffset read_group_offset(Fields *fields, const cJSON *json)
{
    return (GroupOffset){field_needed_text(fields, json, "group"), field_number(fields, json, "committed")};
}

static Truncation read_truncation(Fields *fields, const cJSON *json)
{
    Truncation truncation = {.plan = field_needed_text(fields, json, "plan"),
                             .topic = field_needed_text(fields, json, "topic"),
                             .topic_id = field_uuid(fields, json, "topic_id"),
                             .partition = field_needed_id(fields, json, "partition"),
                             .at = field_number(fields, json, "at"),
                             .offset = field_number(fields, json, "offset"),
                             .absent = field_ids(fields, json, "absent"),
                             .rejoined = field_ids(fields, json, "rejoined")};
    READ_LIST(fields, json, "groups", truncation.groups, read_group_offset);
    return truncation;
}

static PendingRevert read_revert(Fields *fields, const cJSON *json)
{
    return (PendingRevert){.plan = field_needed_text(fields, json, "plan"),
                           .scope = field_word(fields, json, "scope", frame_scopes),
                           .name = field_needed_text(fields, json, "name"),
                           .key = field_needed_text(fields, json, "key"),
                           .value = field_text(fields, json, "value"),
                           .earlier = field_text(fields, json, "earlier"),
                           .at = field_number(fields, json, "at"),
                           .in_use = field_flag(fields, json, "in_use")};
}

static LagSample read_ends(Fields *fields, const cJSON *history, const char *key)
{
    const cJSON *json = field_object(fields, history, key);
    LagSample reading = {field_number(fields, json, "at"), field_number(fields, json, "end"),
                         field_number(fields, json, "leader_end")};
    if (reading.at == UNKNOWN || reading.end == UNKNOWN)
        fields_flaw(fields, "a trail's \"%s\" lacks its time or its end", key);
    return reading;
}

static LagHistory read_lag_history(Fields *fields, const cJSON *json)
{
    return (LagHistory){.topic = field_needed_text(fields, json, "topic"),
                        .partition = field_needed_id(fields, json, "partition"),
                        .follower = field_needed_id(fields, json, "follower"),
                        .leader = field_needed_id(fields, json, "leader"),
                        .has_moved = field_flag(fields, json, "has_moved"),
                        .start = read_ends(fields, json, "start"),
                        .middle = read_ends(fields, json, "middle"),
                        .moved = read_ends(fields, json, "moved"),
                        .last = read_ends(fields, json, "last")};
}

static Flap read_flap(Fields *fields, const cJSON *json)
{
    return (Flap){.topic = field_needed_text(fields, json, "topic"),
                  .partition = field_needed_id(fields, json, "partition"),
                  .follower = field_needed_id(fields, json, "follower"),
                  .leader = field_needed_id(fields, json, "leader"),
                  .drops = field_number(fields, json, "drops"),
                  .first_at = field_number(fields, json, "first_at"),
                  .last_at = field_number(fields, json, "last_at")};
}

static HangingTransaction read_transaction(Fields *fields, const cJSON *json)
{
    return (HangingTransaction){.topic = field_needed_text(fields, json, "topic"),
                                .partition = field_needed_id(fields, json, "partition"),
                                .producer = field_number(fields, json, "producer"),
                                .id = field_text(fields, json, "id"),
                                .first_offset = field_number(fields, json, "first_offset"),
                                .last_timestamp = field_number(fields, json, "last_timestamp")};
}

static HangingTransactions read_hanging(Fields *fields, const cJSON *json)
{
    int64_t at = field_number(fields, json, "at");
    HangingTransactions hanging = {.state = {MAX_OF(at, 0), field_text(fields, json, "error")}};
    READ_LIST(fields, json, "found", hanging.found, read_transaction);
    return hanging;
}

static const char *read_gap(Fields *fields, const cJSON *json)
{
    if (cJSON_IsString(json))
        return arena_strdup(fields->arena, json->valuestring);
    fields_flaw(fields, "a gap is not a string");
    return "";
}

static void read_head(Fields *fields, const cJSON *frame, Snapshot *snapshot)
{
    snapshot->at = field_number(fields, frame, "at");
    if (snapshot->at == UNKNOWN || !field_array(fields, frame, "topics"))
        fields_flaw(fields, "it is not a frame, which has \"at\" and \"topics\"");
    snapshot->cluster_id = field_text(fields, frame, "cluster_id");
    snapshot->mode = field_word(fields, frame, "mode", frame_modes);
    snapshot->controller = field_id(fields, frame, "controller");
    snapshot->migrating = field_flag(fields, frame, "migrating");
    snapshot->eligible_enabled = field_flag(fields, frame, "eligible_enabled");
    snapshot->frozen = field_flag(fields, frame, "frozen");
    snapshot->zookeeper_down = field_flag(fields, frame, "zookeeper_down");
    snapshot->moves_out_of_view = field_flag(fields, frame, "moves_out_of_view");
    READ_LIST(fields, frame, "gaps", snapshot->gaps, read_gap);

    const cJSON *parts = field_object(fields, frame, "parts");
    for (Part part = 0; part < PART_COUNT; part++) {
        const cJSON *state = field_object(fields, parts, frame_parts.names[part]);
        int64_t at = field_number(fields, state, "at");
        snapshot->parts[part] = (PartState){MAX_OF(at, 0), field_text(fields, state, "error")};
    }
}

/* The look-ups count on each name being there once. */
static void check_unique(Fields *fields, const Snapshot *snapshot)
{
    for (size_t i = 1; i < snapshot->brokers.count; i++)
        if (snapshot->brokers.items[i].id == snapshot->brokers.items[i - 1].id)
            fields_flaw(fields, "broker %d is there twice", snapshot->brokers.items[i].id);
    for (size_t i = 1; i < snapshot->topics.count; i++)
        if (strcmp(snapshot->topics.items[i].name, snapshot->topics.items[i - 1].name) == 0)
            fields_flaw(fields, "topic %s is there twice", snapshot->topics.items[i].name);
    for (size_t i = 1; i < snapshot->partitions.count; i++) {
        const Partition *partition = &snapshot->partitions.items[i];
        if (partition->topic == partition[-1].topic && partition->index == partition[-1].index)
            fields_flaw(fields, "partition %s-%d is there twice", partition_topic(snapshot, partition)->name,
                        partition->index);
    }
}

Snapshot *frame_read(const cJSON *frame, Error *error)
{
    Snapshot *snapshot = snapshot_new(SOURCE_RECORDING, 0);
    Fields *fields = &(Fields){&snapshot->arena, error, false};
    read_head(fields, frame, snapshot);
    READ_LIST(fields, frame, "brokers", snapshot->brokers, read_broker);
    for (const cJSON *topic = first_row(fields, frame, "topics"); topic; topic = topic->next)
        read_topic(fields, topic, snapshot);
    READ_LIST(fields, frame, "groups", snapshot->groups, read_group);
    snapshot->hanging = read_hanging(fields, field_object(fields, frame, "hanging"));
    snapshot->quorum = read_quorum(fields, field_object(fields, frame, "quorum"));
    READ_LIST(fields, frame, "samples", snapshot->past.samples, read_sample);
    READ_LIST(fields, frame, "cuts", snapshot->past.truncations, read_truncation);
    READ_LIST(fields, frame, "debts", snapshot->past.reverts, read_revert);
    READ_LIST(fields, frame, "trails", snapshot->past.lag_histories, read_lag_history);
    READ_LIST(fields, frame, "flaps", snapshot->past.flaps, read_flap);
    if (!fields->flawed) {
        snapshot_index(snapshot, BROKER_DOWN);
        fields->flawed = !snapshot_within_limits(snapshot, error);
        check_unique(fields, snapshot);
        min_isr_settle(snapshot);
    }
    if (!fields->flawed)
        return snapshot;
    snapshot_release(snapshot);
    return NULL;
}
