/* A plan as JSON. The fields are described in docs/actions.md. */
#include "actions/plan/action.h"
#include "actions/plan/digest.h"
#include "base/file.h"
#include "base/mem.h"

#include <math.h>

static void write_candidate(JsonWriter *json, const ReplicaLog *log)
{
    json_begin_object(json, NULL);
    json_put_int(json, "broker", log->broker);
    json_put_known(json, "last_epoch", log->last_epoch);
    json_put_known(json, "log_end", log->log_end);
    json_put_known(json, "log_start", log->log_start);
    json_put_known(json, "last_timestamp", log->last_timestamp);
    json_put_known(json, "bytes", log->size);
    json_put_string(json, "error", log->error);
    json_begin_array(json, "epochs");
    FOR_EACH (const EpochEnd, epoch, log->epochs) {
        json_begin_object(json, NULL);
        json_put_known(json, "epoch", epoch->epoch);
        json_put_known(json, "end", epoch->end);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_loss(JsonWriter *json, const PlanRow *row)
{
    json_begin_array(json, "candidates");
    FOR_EACH (const ReplicaLog, log, row->candidates)
        write_candidate(json, log);
    json_end_array(json);
    json_put_known(json, "default_pick", row->default_pick);
    json_put_known(json, "lost_at_least", row->lost_at_least);
    json_begin_array(json, "groups");
    FOR_EACH (const GroupOffset, group, row->groups) {
        json_begin_object(json, NULL);
        json_put_string(json, "group", group->group);
        json_put_known(json, "committed", group->committed);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_row(JsonWriter *json, const PlanRow *row, bool loses_data)
{
    json_begin_object(json, NULL);
    json_put_string(json, "topic", row->topic);
    json_put_int(json, "partition", row->partition);
    json_put_ids(json, "replicas", row->replicas);
    json_put_known(json, "leader", row->leader);
    json_put_ids(json, "before", row->before);
    json_put_ids(json, "isr", row->isr);
    json_put_known(json, "leader_before", row->leader_before);
    json_put_known(json, "leader_epoch", row->leader_epoch);
    json_put_string(json, "topic_id", uuid_known(row->topic_id) ? uuid_format(row->topic_id).text : NULL);
    json_put_known(json, "bytes", row->bytes);
    if (row->adding.count || row->removing.count) {
        json_put_ids(json, "adding", row->adding);
        json_put_ids(json, "removing", row->removing);
    }
    if (row->offset != UNKNOWN) {
        json_put_known(json, "committed", row->committed);
        json_put_int(json, "offset", row->offset);
    }
    if (loses_data)
        write_loss(json, row);
    json_end_object(json);
}

static void write_config(JsonWriter *json, const PlanConfig *config)
{
    json_begin_object(json, NULL);
    json_put_string(json, "scope", scope_name(config->scope));
    json_put_string(json, "name", config->name);
    json_put_string(json, "topic_id",
                    uuid_known(config->topic_id) ? uuid_format(config->topic_id).text : NULL);
    json_put_string(json, "key", config->key);
    json_put_string(json, "before", config->before);
    json_put_string(json, "value", config->value);
    json_put_bool(json, "owed", config->needs_revert);
    if (config->blocks > 0)
        json_put_int(json, "blocks", config->blocks);
    json_end_object(json);
}

static void write_skip(JsonWriter *json, const PlanSkip *skip)
{
    json_begin_object(json, NULL);
    json_put_string(json, "topic", skip->topic);
    json_put_int(json, "partition", skip->partition);
    json_put_string(json, "reason", skip->reason);
    json_end_object(json);
}

static void write_draft(const Plan *plan, JsonWriter *json, const char *key)
{
    json_begin_object(json, key);
    json_put_int(json, "format", PLAN_FORMAT);
    json_put_string(json, "id", plan->id);
    json_put_string(json, "action", plan_action_name(plan));
    if (plan->undoes) {
        json_put_string(json, "undoes", plan->undoes);
        json_put_string(json, "by_action", plan->action->name);
    }
    if (plan->group)
        json_put_string(json, "group", plan->group);
    json_put_string(json, "cluster_id", plan->cluster_id);
    json_put_known(json, "created", plan->created);
    json_put_string(json, "summary", plan->summary);
    json_put_string(json, "confirm", plan->confirm);
    json_put_bool(json, "loses_data", plan->loses_data);
    if (plan->no_wait)
        json_put_bool(json, "no_wait", true);
    json_put_known(json, "throttle", plan->throttle);
    json_put_strings(json, "warnings", &plan->warnings);
    json_begin_array(json, "partitions");
    FOR_EACH (const PlanRow, row, plan->rows)
        write_row(json, row, plan->loses_data);
    json_end_array(json);
    json_begin_array(json, "settings");
    FOR_EACH (const PlanConfig, config, plan->configs)
        write_config(json, config);
    json_end_array(json);
    json_put_bool(json, "groups_complete", plan->groups_complete);
    json_begin_array(json, "skipped");
    FOR_EACH (const PlanSkip, skip, plan->skipped)
        write_skip(json, skip);
    json_end_array(json);
    json_end_object(json);
}

/* Every number in a plan is whole. */
static void write_tree(const cJSON *value, JsonWriter *json, const char *key)
{
    if (cJSON_IsObject(value)) {
        json_begin_object(json, key);
        for (const cJSON *member = value->child; member; member = member->next)
            write_tree(member, json, member->string);
        json_end_object(json);
    } else if (cJSON_IsArray(value)) {
        json_begin_array(json, key);
        for (const cJSON *element = value->child; element; element = element->next)
            write_tree(element, json, NULL);
        json_end_array(json);
    } else if (cJSON_IsBool(value)) {
        json_put_bool(json, key, cJSON_IsTrue(value));
    } else if (cJSON_IsNumber(value)) {
        json_put_int(json, key, (int64_t)fmax(-0x1p62, fmin(value->valuedouble, 0x1p62)));
    } else {
        json_put_string(json, key, cJSON_GetStringValue(value));
    }
}

static cJSON *parse_own(const char *text)
{
    cJSON *document = cJSON_Parse(text);
    if (!document)
        die("out of memory");
    return document;
}

void plan_write(const Plan *plan, JsonWriter *json, const char *key)
{
    if (!plan->document) {
        write_draft(plan, json, key);
        return;
    }
    cJSON *document = parse_own(plan->document);
    write_tree(document, json, key);
    cJSON_Delete(document);
}

void plan_seal(Plan *plan)
{
    JsonWriter json = {0};
    write_draft(plan, &json, NULL);
    cJSON *document = parse_own(buf_text(&json.out));
    plan->id = arena_strdup(&plan->arena, plan_digest(document).text);
    plan->document = NULL;
    cJSON_Delete(document);
    buf_free(&json.out);
}

bool plan_save(const Plan *plan, const char *path, Error *error)
{
    JsonWriter json = {.pretty = true};
    plan_write(plan, &json, NULL);
    buf_putc(&json.out, '\n');
    bool saved = file_replace(path, json.out.data, json.out.length, error);
    buf_free(&json.out);
    return saved;
}
