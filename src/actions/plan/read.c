/* A plan from JSON. The id shows that a file is as it was drafted; it is no signature, so what the runner
 * relies on is checked as well. */
#include "actions/plan/action.h"
#include "actions/plan/digest.h"
#include "base/decode.h"
#include "base/mem.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define LARGEST_FILE ((size_t)512 << 20)

static const char *copy_string(Arena *arena, const cJSON *object, const char *key)
{
    return arena_strdup(arena, json_get_string(object, key));
}

static ReplicaLog read_candidate(Arena *arena, const cJSON *object)
{
    ReplicaLog log = {
        .broker = json_get_id(object, "broker"),
        .last_epoch = json_get_id(object, "last_epoch"),
        .log_start = json_get_known(object, "log_start"),
        .log_end = json_get_known(object, "log_end"),
        .last_timestamp = json_get_known(object, "last_timestamp"),
        .size = json_get_known(object, "bytes"),
        .error = copy_string(arena, object, "error"),
    };
    const cJSON *epochs = json_get(object, "epochs"), *epoch;
    cJSON_ArrayForEach (epoch, epochs)
        LIST_ADD(arena, log.epochs, (EpochEnd){json_get_id(epoch, "epoch"), json_get_known(epoch, "end")});
    return log;
}

static PlanRow read_row(Arena *arena, const cJSON *object)
{
    PlanRow row = {
        .topic = copy_string(arena, object, "topic"),
        .partition = json_get_id(object, "partition"),
        .before = json_get_ids(arena, object, "before"),
        .replicas = json_get_ids(arena, object, "replicas"),
        .isr = json_get_ids(arena, object, "isr"),
        .leader_before = json_get_id(object, "leader_before"),
        .leader_epoch = json_get_id(object, "leader_epoch"),
        .leader = json_get_id(object, "leader"),
        .bytes = json_get_known(object, "bytes"),
        .default_pick = json_get_id(object, "default_pick"),
        .lost_at_least = json_get_known(object, "lost_at_least"),
        .adding = json_get_ids(arena, object, "adding"),
        .removing = json_get_ids(arena, object, "removing"),
        .committed = json_get_known(object, "committed"),
        .offset = json_get_known(object, "offset"),
    };
    uuid_parse(json_get_string(object, "topic_id"), &row.topic_id);
    const cJSON *candidates = json_get(object, "candidates"), *groups = json_get(object, "groups"), *item;
    cJSON_ArrayForEach (item, candidates)
        LIST_ADD(arena, row.candidates, read_candidate(arena, item));
    cJSON_ArrayForEach (item, groups)
        LIST_ADD(arena, row.groups,
                 (GroupOffset){copy_string(arena, item, "group"), json_get_known(item, "committed")});
    return row;
}

static bool check_brokers(const cJSON *object, const char *key, IdList ids, Error *error)
{
    const cJSON *array = json_get(object, key);
    if (!cJSON_IsArray(array) || ids.count == 0 || ids.count != (size_t)cJSON_GetArraySize(array))
        return FAIL(error, STATUS_BAD_INPUT, "\"%s\" is not a list of broker ids", key);
    if (ids_repeated(ids) != NO_NODE)
        return FAIL(error, STATUS_BAD_INPUT, "\"%s\" names broker %d twice", key, ids_repeated(ids));
    return true;
}

static bool check_row(const cJSON *object, const PlanRow *row, Error *error)
{
    if (text_is_blank(row->topic) || row->partition == UNKNOWN)
        return FAIL(error, STATUS_BAD_INPUT, "it needs a \"topic\" and a \"partition\"");
    const IdList lists[] = {row->replicas, row->before, row->isr, row->adding, row->removing};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i].count > MOST_IDS)
            return FAIL(error, STATUS_BAD_INPUT, "it lists more replicas than the limit of %d", MOST_IDS);
    if (!check_brokers(object, "replicas", row->replicas, error) ||
        !check_brokers(object, "before", row->before, error))
        return false;
    if (row->leader != NO_NODE && !ids_contain(row->replicas, row->leader))
        return FAIL(error, STATUS_BAD_INPUT, "its leader, broker %d, is not among its replicas", row->leader);
    if (json_get_string(object, "topic_id") && !uuid_known(row->topic_id))
        return FAIL(error, STATUS_BAD_INPUT, "\"topic_id\" is not a topic id");
    FOR_EACH (const ReplicaLog, log, row->candidates)
        if (!ids_contain(row->before, log->broker))
            return FAIL(error, STATUS_BAD_INPUT, "a candidate is not among its replicas");
    FOR_EACH (const GroupOffset, group, row->groups)
        if (!group->group || group->committed == UNKNOWN)
            return FAIL(error, STATUS_BAD_INPUT, "each of its groups needs \"group\" and \"committed\"");
    return true;
}

static bool read_rows(Plan *plan, const cJSON *rows, Error *error)
{
    if (!cJSON_IsArray(rows))
        return FAIL(error, STATUS_BAD_INPUT, "\"partitions\" is not a list");
    for (const cJSON *object = rows->child; object; object = object->next) {
        if (!plan->action->admits)
            return FAIL(error, STATUS_BAD_INPUT, "%s changes no partitions", plan->action->name);
        const PlanRow *row = LIST_ADD(&plan->arena, plan->rows, read_row(&plan->arena, object));
        if (!check_row(object, row, error) || !plan->action->admits(plan, row, error))
            return FAIL(error, STATUS_BAD_INPUT, "entry %zu of \"partitions\": %s", plan->rows.count,
                        error->message);
    }
    return true;
}

static bool read_configs(Plan *plan, const cJSON *configs, Error *error)
{
    const cJSON *object;
    cJSON_ArrayForEach (object, configs) {
        const char *scope = json_get_string(object, "scope");
        PlanConfig config = {
            .scope = text_equal(scope, scope_name(SCOPE_BROKER)) ? SCOPE_BROKER : SCOPE_TOPIC,
            .name = json_get_string(object, "name"),
            .key = json_get_string(object, "key"),
            .before = json_get_string(object, "before"),
            .value = json_get_string(object, "value"),
            .needs_revert = json_get_bool(object, "owed"),
            .blocks = json_get_known(object, "blocks"),
        };
        uuid_parse(json_get_string(object, "topic_id"), &config.topic_id);
        bool whole = text_equal(scope, scope_name(config.scope)) && config.name && config.key;
        if (!whole || !plan->action->admits_config || !plan->action->admits_config(&config))
            return FAIL(error, STATUS_BAD_INPUT, "entry %zu of \"settings\" is not one that %s makes",
                        plan->configs.count + 1, plan->action->name);
        plan_add_config(plan, config);
    }
    return true;
}

static bool read_skips(Plan *plan, const cJSON *skips, Error *error)
{
    const cJSON *object;
    cJSON_ArrayForEach (object, skips) {
        PlanSkip skip = {copy_string(&plan->arena, object, "topic"), json_get_id(object, "partition"),
                         copy_string(&plan->arena, object, "reason")};
        if (!skip.topic || skip.partition == UNKNOWN || !skip.reason)
            return FAIL(error, STATUS_BAD_INPUT,
                        "entry %zu of \"skipped\" needs a \"topic\", a \"partition\" and a \"reason\"",
                        plan->skipped.count + 1);
        LIST_ADD(&plan->arena, plan->skipped, skip);
    }
    return true;
}

static int compare_rows(const void *a, const void *b)
{
    const PlanRow *first = *(const PlanRow *const *)a, *second = *(const PlanRow *const *)b;
    int order = strcmp(first->topic, second->topic);
    return order ? order : COMPARE(first->partition, second->partition);
}

static bool check_distinct(Plan *plan, Error *error)
{
    LIST(const PlanRow *) sorted = {0};
    FOR_EACH (const PlanRow, row, plan->rows)
        LIST_ADD(&plan->arena, sorted, row);
    LIST_SORT(sorted, compare_rows);
    for (size_t i = 1; i < sorted.count; i++)
        if (compare_rows(&sorted.items[i - 1], &sorted.items[i]) == 0)
            return FAIL(error, STATUS_BAD_INPUT, "it names %s-%d twice", sorted.items[i]->topic,
                        sorted.items[i]->partition);
    return true;
}

/* An undo is carried out by another action. */
static const char *acting_action(const cJSON *document)
{
    return json_get_string(document, json_get_string(document, "undoes") ? "by_action" : "action");
}

static bool check_heading(const cJSON *document, Error *error)
{
    int64_t format = json_get_known(document, "format");
    const char *action = acting_action(document), *id = json_get_string(document, "id");
    if (format > PLAN_FORMAT)
        return FAIL(error, STATUS_BAD_INPUT,
                    "it has format %" PRId64 ", and this kmedic reads format %d: upgrade, or draft it again",
                    format, PLAN_FORMAT);
    if (format != PLAN_FORMAT || !action)
        return FAIL(error, STATUS_BAD_INPUT, "not a plan: `kmedic plan ACTION -o FILE` writes one");
    if (!id)
        return FAIL(error, STATUS_BAD_INPUT, "it has no id, so it is not a finished plan: draft it again");
    if (strcmp(id, plan_digest(document).text) != 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "it was edited after it was drafted (it no longer matches its id): draft it again");
    if (!action_find(action) || !action_find(action)->executor)
        return FAIL(error, STATUS_BAD_INPUT, "this kmedic has no action \"%s\": upgrade it", action);

    static const char *const texts[] = {"cluster_id", "summary", "confirm"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (text_is_blank(json_get_string(document, texts[i])))
            return FAIL(error, STATUS_BAD_INPUT, "it has no \"%s\"", texts[i]);
    return true;
}

static Plan *read_plan(const cJSON *document, Error *error)
{
    if (!check_heading(document, error))
        return NULL;
    Plan *plan = plan_new(action_find(acting_action(document)), json_get_string(document, "cluster_id"),
                          json_get_known(document, "created"));
    plan->id = copy_string(&plan->arena, document, "id");
    plan->summary = copy_string(&plan->arena, document, "summary");
    plan->confirm = copy_string(&plan->arena, document, "confirm");
    plan->group = copy_string(&plan->arena, document, "group");
    plan->undoes = copy_string(&plan->arena, document, "undoes");
    plan->loses_data = json_get_bool(document, "loses_data");
    plan->no_wait = json_get_bool(document, "no_wait");
    plan->throttle = json_get_known(document, "throttle");
    plan->groups_complete = json_get_bool(document, "groups_complete");
    plan->warnings = json_get_strings(&plan->arena, document, "warnings");
    if (read_rows(plan, json_get(document, "partitions"), error) && check_distinct(plan, error) &&
        read_configs(plan, json_get(document, "settings"), error) &&
        read_skips(plan, json_get(document, "skipped"), error))
        return plan;
    plan_free(plan);
    return NULL;
}

Plan *plan_from_json(const cJSON *document, const char *source, Error *error)
{
    Error cause;
    Plan *plan = read_plan(document, &cause);
    if (!plan) {
        error_set(error, STATUS_BAD_INPUT, "%s: %s", source, cause.message);
        return NULL;
    }
    char *text = cJSON_PrintUnformatted(document);
    if (!text)
        die("out of memory");
    plan->document = arena_strdup(&plan->arena, text);
    cJSON_free(text);
    return plan;
}

void plan_note_file(Plan *plan, const char *path)
{
    struct stat file;
    if (!text_equal(path, "-") && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        plan->file = arena_printf(&plan->arena, "%s%s", *path == '-' ? "./" : "", path);
}

Plan *plan_load(const char *path, Error *error)
{
    Buf text = {0};
    cJSON *document = decode_file(path, LARGEST_FILE, &text, NULL, error)
                          ? json_parse(buf_text(&text), text.length, path, error)
                          : NULL;
    Plan *plan = document ? plan_from_json(document, path, error) : NULL;
    if (plan)
        plan_note_file(plan, path);
    cJSON_Delete(document);
    buf_free(&text);
    return plan;
}
