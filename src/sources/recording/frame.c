/* model/snapshot_fields.c has the keys. A partition is [index, leader, epoch, replicas, isr], followed by an
 * object if it has a detail. */
#include "sources/recording/frame.h"

#include "model/limits.h"
#include "model/min_isr.h"
#include "model/snapshot_fields.h"

#include <string.h>

static void write_partition(JsonWriter *json, const Partition *partition)
{
    json_begin_array(json, NULL);
    json_put_int(json, NULL, partition->index);
    json_put_known(json, NULL, partition->leader);
    json_put_known(json, NULL, partition->leader_epoch);
    json_put_ids(json, NULL, partition_replicas(partition));
    json_put_ids(json, NULL, partition_isr(partition));
    if (partition->detail) {
        json_begin_object(json, NULL);
        fields_write(json, partition_detail_fields, partition->detail);
        json_end_object(json);
    }
    json_end_array(json);
}

void frame_write(JsonWriter *json, const Snapshot *snapshot)
{
    json_begin_object(json, NULL);
    fields_write(json, snapshot_head_fields, snapshot);
    json_begin_array(json, "topics");
    FOR_EACH (const Topic, topic, snapshot->topics) {
        json_begin_object(json, NULL);
        fields_write(json, topic_fields, topic);
        json_begin_array(json, "partitions");
        for (size_t i = 0; i < topic->count; i++)
            write_partition(json, &snapshot->partitions.items[topic->first + i]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    fields_write(json, snapshot_tail_fields, snapshot);
    json_end_object(json);
}

static void read_partition(FieldReader *reader, const cJSON *json, Snapshot *snapshot, Arena *scratch)
{
    const cJSON *cells[6] = {cJSON_IsArray(json) ? json->child : NULL};
    for (size_t i = 1; i < COUNT_OF(cells) && cells[i - 1]; i++)
        cells[i] = cells[i - 1]->next;
    int32_t index = (int32_t)fields_read_number(reader, cells[0], "index", INT32_MAX);
    if (!cells[4] || index == UNKNOWN) {
        fields_flaw(reader, "a partition is not [index, leader, epoch, replicas, isr]");
        return;
    }
    int32_t leader = (int32_t)fields_read_number(reader, cells[1], "leader", INT32_MAX);
    IdList replicas = fields_read_ids(reader, scratch, cells[3], "replicas");
    IdList isr = fields_read_ids(reader, scratch, cells[4], "isr");
    if (!replicas.count)
        fields_flaw(reader, "a partition has no replicas");
    Partition *partition = snapshot_add_partition(snapshot, index, leader, replicas, isr);
    partition->leader_epoch = (int32_t)fields_read_number(reader, cells[2], "epoch", INT32_MAX);
    if (cells[5])
        fields_read(reader, partition_detail_fields, snapshot_edit_detail(snapshot, partition), cells[5]);
}

static void read_topic(FieldReader *reader, const cJSON *json, Snapshot *snapshot)
{
    fields_read(reader, topic_fields, snapshot_add_topic(snapshot, NULL, (Uuid){0}), json);
    const cJSON *row, *partitions = fields_read_array(reader, json_get(json, "partitions"), "partitions");
    Arena scratch = {0};
    cJSON_ArrayForEach (row, partitions)
        read_partition(reader, row, snapshot, &scratch);
    arena_free(&scratch);
}

/* The look-ups count on each name being there once. */
static void check_unique(FieldReader *reader, const Snapshot *snapshot)
{
    for (size_t i = 1; i < snapshot->brokers.count; i++)
        if (snapshot->brokers.items[i].id == snapshot->brokers.items[i - 1].id)
            fields_flaw(reader, "broker %d is there twice", snapshot->brokers.items[i].id);
    for (size_t i = 1; i < snapshot->topics.count; i++)
        if (strcmp(snapshot->topics.items[i].name, snapshot->topics.items[i - 1].name) == 0)
            fields_flaw(reader, "topic %s is there twice", snapshot->topics.items[i].name);
    for (size_t i = 1; i < snapshot->partitions.count; i++) {
        const Partition *partition = &snapshot->partitions.items[i];
        if (partition->topic == partition[-1].topic && partition->index == partition[-1].index)
            fields_flaw(reader, "partition %s-%d is there twice", partition_topic(snapshot, partition)->name,
                        partition->index);
    }
}

Snapshot *frame_read(const cJSON *frame, Error *error)
{
    Snapshot *snapshot = snapshot_new(SOURCE_RECORDING, 0);
    FieldReader reader = {&snapshot->arena, error, false};
    const cJSON *topic, *topics = fields_read_array(&reader, json_get(frame, "topics"), "topics");
    if (!topics || json_get_known(frame, "at") == UNKNOWN)
        fields_flaw(&reader, "it is not a frame, which has \"at\" and \"topics\"");
    fields_read(&reader, snapshot_head_fields, snapshot, frame);
    cJSON_ArrayForEach (topic, topics)
        read_topic(&reader, topic, snapshot);
    if (fields_read(&reader, snapshot_tail_fields, snapshot, frame)) {
        snapshot_index(snapshot, BROKER_DOWN);
        reader.flawed = !snapshot_within_limits(snapshot, error);
        check_unique(&reader, snapshot);
        min_isr_settle(snapshot);
    }
    if (!reader.flawed)
        return snapshot;
    snapshot_release(snapshot);
    return NULL;
}
