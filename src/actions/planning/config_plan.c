#include "actions/planning/config_plan.h"

#include "actions/plan/wording.h"
#include "base/text.h"
#include "model/own_config.h"

#include <string.h>

enum {
    WIDEST_VALUE = 24,
    MOST_COMMANDS = 4,
};

const char *config_plan_why_no_undo(Arena *arena, const Snapshot *snapshot, const PlanConfig *config,
                                    const char **now)
{
    const Topic *topic = config->scope == SCOPE_TOPIC ? snapshot_topic(snapshot, config->name) : NULL;
    *now = NULL;
    if (config->scope == SCOPE_TOPIC && !topic)
        return "the topic is no longer visible";
    if (topic && uuid_conflict(topic->id, config->topic_id))
        return "the topic was deleted and created again";
    if (configs_read(snapshot, config->scope, config->name, config->key, now) != CONFIG_STATE_KNOWN)
        return "it cannot be read now";
    if (text_equal(*now, config->value) || text_equal(*now, config->before))
        return NULL;
    return arena_printf(arena, "it has changed since, and is now %s", *now ? *now : "not set");
}

static const char *shown(Arena *arena, const char *value)
{
    if (!value)
        return "not set";
    return strlen(value) > WIDEST_VALUE ? arena_printf(arena, "%.*s...", WIDEST_VALUE, value) : value;
}

void config_plan_explain(const Plan *plan, size_t row_limit, Doc *doc)
{
    doc_gap(doc);
    const PlanConfig *last = NULL;
    for (size_t i = 0; i < MIN_OF(plan->configs.count, row_limit); i++) {
        const PlanConfig *config = &plan->configs.items[i];
        if (!last || last->scope != config->scope || !text_equal(last->name, config->name))
            doc_add(doc, ROLE_TEXT, 2, "%s %s", scope_name(config->scope), config->name);
        doc_add(doc, ROLE_TEXT, 4, "%s: %s -> %s", config->key, shown(doc->arena, config->before),
                shown(doc->arena, config->value));
        last = config;
    }
    wording_rest(plan->configs.count, row_limit, "more config", doc);
}

static void explain_one_command(const PlanConfig *config, Doc *doc)
{
    Buf name = {0}, change = {0};
    text_shell_word(&name, config->name);
    if (config->value) {
        bool is_list = strchr(config->value, ',') != NULL;
        text_shell_word(&change, arena_printf(doc->arena, "%s=%s%s%s", config->key, is_list ? "[" : "",
                                              config->value, is_list ? "]" : ""));
    } else {
        text_shell_word(&change, config->key);
    }
    doc_add(doc, ROLE_COMMAND, 2, "kafka-configs.sh --bootstrap-server \"$BROKERS\" --alter \\");
    doc_add(doc, ROLE_COMMAND, 4, "--entity-type %ss --entity-name %s \\", scope_name(config->scope),
            buf_text(&name));
    doc_add(doc, ROLE_COMMAND, 4, "--%s-config %s", config->value ? "add" : "delete", buf_text(&change));
    buf_free(&name);
    buf_free(&change);
}

void config_plan_explain_command(const Plan *plan, Doc *doc)
{
    wording_kafka_intro(false, doc);
    for (size_t i = 0; i < MIN_OF(plan->configs.count, (size_t)MOST_COMMANDS); i++)
        explain_one_command(&plan->configs.items[i], doc);
    wording_rest(plan->configs.count, MOST_COMMANDS, "more config", doc);
}
