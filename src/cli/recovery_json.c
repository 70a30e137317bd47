#include "cli/recovery_json.h"

#include "model/health.h"

static void put_partition(JsonWriter *json, const Snapshot *snapshot, const Partition *partition)
{
    json_put_string(json, "topic", partition_topic(snapshot, partition)->name);
    json_put_int(json, "partition", partition->index);
}

/* Leaves the object open, for the options. */
static void begin_step(JsonWriter *json, const Snapshot *snapshot, const RecoveryStep *step)
{
    json_begin_object(json, NULL);
    json_put_string(json, "do", recovery_kind_name(step->kind));
    json_put_string(json, "title", step->title);
    json_put_ids(json, "brokers", step->brokers);
    if (step->kind == RECOVERY_PLAN)
        json_put_strings(json, "arguments", &step->arguments);
    json_put_string(json, "why", step->why);
    json_put_bool(json, "loses_data", step->loses_data);
    json_put_string(json, "loses", step->loses);
    json_put_bool(json, "forecast", step->forecast);
    json_put_bool(json, "needs_person", step->needs_person);
    json_begin_array(json, "partitions");
    FOR_EACH (const Partition *const, partition, step->partitions) {
        json_begin_object(json, NULL);
        put_partition(json, snapshot, *partition);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_option(JsonWriter *json, const Snapshot *snapshot, const RecoveryOption *option)
{
    json_begin_object(json, NULL);
    json_put_string(json, "title", option->title);
    json_put_string(json, "loses", option->loses);
    json_begin_array(json, "erases");
    FOR_EACH (const ErasedLog, log, option->erases) {
        json_begin_object(json, NULL);
        put_partition(json, snapshot, log->partition);
        json_put_int(json, "broker", log->broker);
        json_put_known(json, "records", log->records);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "steps");
    FOR_EACH (const RecoveryStep, step, option->steps) {
        begin_step(json, snapshot, step);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void recovery_json(const Snapshot *snapshot, const Recovery *recovery, JsonWriter *json)
{
    json_put_bool(json, "complete", view_is_complete(snapshot));
    json_put_string(json, "remark", recovery->remark);
    json_begin_array(json, "steps");
    FOR_EACH (const RecoveryStep, step, recovery->steps) {
        begin_step(json, snapshot, step);
        if (step->kind == RECOVERY_CHOOSE) {
            json_begin_array(json, "options");
            FOR_EACH (const RecoveryOption, option, step->options)
                put_option(json, snapshot, option);
            json_end_array(json);
        }
        json_end_object(json);
    }
    json_end_array(json);
}
