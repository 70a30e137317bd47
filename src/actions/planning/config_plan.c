#include "actions/planning/config_plan.h"

#include "actions/plan/wording.h"
#include "base/text.h"
#include "model/own_config.h"

#include <string.h>

enum {
    WIDEST_VALUE = 24,
    MOST_COMMANDS = 4,
};

bool config_plan_read(const Snapshot *snapshot, const PlanSetting *setting, const char **value)
{
    return configs_read(snapshot, setting->scope, setting->name, setting->key, value) == CONFIG_STATE_KNOWN;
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
    const PlanSetting *last = NULL;
    for (size_t i = 0; i < MIN_OF(plan->settings.count, row_limit); i++) {
        const PlanSetting *setting = &plan->settings.items[i];
        if (!last || last->scope != setting->scope || !text_equal(last->name, setting->name))
            doc_add(doc, ROLE_TEXT, 2, "%s %s", scope_name(setting->scope), setting->name);
        doc_add(doc, ROLE_TEXT, 4, "%s: %s -> %s", setting->key, shown(doc->arena, setting->before),
                shown(doc->arena, setting->value));
        last = setting;
    }
    wording_rest(plan->settings.count, row_limit, "more setting", doc);
}

static void explain_one_command(const PlanSetting *setting, Doc *doc)
{
    Buf name = {0}, change = {0};
    text_shell_word(&name, setting->name);
    if (setting->value) {
        bool is_list = strchr(setting->value, ',') != NULL;
        text_shell_word(&change, arena_printf(doc->arena, "%s=%s%s%s", setting->key, is_list ? "[" : "",
                                              setting->value, is_list ? "]" : ""));
    } else {
        text_shell_word(&change, setting->key);
    }
    doc_add(doc, ROLE_COMMAND, 2, "kafka-configs.sh --bootstrap-server \"$BROKERS\" --alter \\");
    doc_add(doc, ROLE_COMMAND, 4, "--entity-type %ss --entity-name %s \\", scope_name(setting->scope),
            buf_text(&name));
    doc_add(doc, ROLE_COMMAND, 4, "--%s-config %s", setting->value ? "add" : "delete", buf_text(&change));
    buf_free(&name);
    buf_free(&change);
}

void config_plan_explain_command(const Plan *plan, Doc *doc)
{
    wording_kafka_intro(false, doc);
    for (size_t i = 0; i < MIN_OF(plan->settings.count, (size_t)MOST_COMMANDS); i++)
        explain_one_command(&plan->settings.items[i], doc);
    wording_rest(plan->settings.count, MOST_COMMANDS, "more setting", doc);
}
