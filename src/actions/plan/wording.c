#include "actions/plan/wording.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    WIDEST_NAME = 30, /* a longer one gets a line to itself */
};

void partition_count_add(PartitionCount *partitions, const char *topic, int32_t partition)
{
    if (partitions->count++ > 0)
        return;
    partitions->topic = topic;
    partitions->partition = partition;
}

const char *partition_count_text(Arena *arena, PartitionCount partitions)
{
    if (partitions.count == 1)
        return arena_printf(arena, "%s-%d", partitions.topic, partitions.partition);
    return arena_printf(arena, "%s-%d and %s", partitions.topic, partitions.partition,
                        fmt_counted((int64_t)partitions.count - 1, "more partition").text);
}

static void warn_about(Plan *plan, const char *subject, const char *text)
{
    const char *place = strstr(text, "%s");
    plan_warn(plan, "%.*s%s%s", (int)(place - text), text, subject, place + strlen("%s"));
}

void wording_warn(Plan *plan, PartitionCount partitions, const char *text)
{
    if (partitions.count > 0)
        warn_about(plan, partition_count_text(&plan->arena, partitions), text);
}

void wording_warn_brokers(Plan *plan, IdList brokers, const char *text)
{
    if (brokers.count > 0)
        warn_about(plan, fmt_nodes("broker", brokers).text, text);
}

const char *wording_row(Arena *arena, const PlanRow *row)
{
    return arena_printf(arena, "%s-%d", row->topic, row->partition);
}

/* Both ends are kept, since long names tend to differ at one of them. */
static const char *typable(Arena *arena, const char *name, size_t room)
{
    size_t length = strlen(name), end = (room - 3) / 2;
    char *text = length <= room ? arena_strdup(arena, name)
                                : arena_printf(arena, "%.*s...%s", (int)end, name, name + length - end);
    for (char *at = text; *at; at++)
        if (*at <= ' ' || *at > '~')
            *at = '_';
    return text;
}

static bool has_one_topic(const Plan *plan)
{
    FOR_EACH (const PlanRow, row, plan->rows)
        if (strcmp(row->topic, plan->rows.items[0].topic) != 0)
            return false;
    return true;
}

const char *wording_phrase(Plan *plan, const char *effect)
{
    Arena *arena = &plan->arena;
    const PlanRow *first = &plan->rows.items[0];
    if (plan->rows.count == 1)
        return arena_printf(arena, "%s %s", effect,
                            typable(arena, wording_row(arena, first), CONFIRM_LIMIT - 2 - strlen(effect)));

    const char *counted = arena_printf(arena, "%s %zu partitions", effect, plan->rows.count);
    const char *named = arena_printf(arena, "%s of %s", counted, typable(arena, first->topic, CONFIRM_LIMIT));
    return has_one_topic(plan) && strlen(named) < CONFIRM_LIMIT ? named : counted;
}

const char *wording_options(Arena *arena, const char *topic, int32_t partition)
{
    Buf options = {0};
    buf_puts(&options, "--topic ");
    text_shell_word(&options, topic);
    buf_printf(&options, " --partition %d", partition);
    return buf_finish(&options, arena);
}

void wording_rest(size_t count, size_t row_limit, const char *noun, Doc *doc)
{
    if (count > row_limit)
        doc_add(doc, ROLE_DIM, 2, "and %s, listed in the plan file",
                fmt_counted((int64_t)(count - row_limit), noun).text);
}

void wording_table(const Plan *plan, size_t row_limit, const char *const *columns, size_t count,
                   void (*cells)(Table *table, const PlanRow *row), Doc *doc)
{
    Table table = {.doc = doc};
    doc_gap(doc);
    table_head(&table, columns, count);
    for (size_t i = 0; i < MIN_OF(plan->rows.count, row_limit); i++) {
        const char *name = wording_row(doc->arena, &plan->rows.items[i]);
        bool fits = strlen(name) <= WIDEST_NAME;
        if (!fits)
            doc_add(doc, ROLE_TEXT, 2, "%s", name);
        TABLE_ROW(&table, fits ? name : " ");
        cells(&table, &plan->rows.items[i]);
    }
    table_end(&table, 2);
    wording_rest(plan->rows.count, row_limit, "more partition", doc);
}

const char *wording_plan_file(Arena *arena, const Plan *plan)
{
    if (!plan->file)
        return "\"$PLAN_FILE\"";
    Buf word = {0};
    text_shell_word(&word, plan->file);
    return buf_finish(&word, arena);
}

void wording_kafka_intro(bool uses_file, Doc *doc)
{
    doc_add(doc, ROLE_DIM, 0, "With Kafka's own tools, and none of kmedic's checks%s:",
            uses_file ? " (they read a saved plan as it is)" : "");
}

void wording_kafka_election(const Plan *plan, const char *type, Doc *doc)
{
    const PlanRow *first = &plan->rows.items[0];
    doc_add(doc, ROLE_COMMAND, 2, "kafka-leader-election.sh --bootstrap-server \"$BROKERS\" \\");
    doc_add(doc, ROLE_COMMAND, 4, "--election-type %s %s", type,
            plan->rows.count == 1
                ? wording_options(doc->arena, first->topic, first->partition)
                : arena_printf(doc->arena, "--path-to-json-file %s", wording_plan_file(doc->arena, plan)));
}

void wording_kafka_reassignment(const Plan *plan, Doc *doc)
{
    const char *throttle =
        plan->throttle > 0 ? arena_printf(doc->arena, " --throttle %" PRId64, plan->throttle) : "";
    doc_add(doc, ROLE_COMMAND, 2, "kafka-reassign-partitions.sh --bootstrap-server \"$BROKERS\" \\");
    doc_add(doc, ROLE_COMMAND, 4, "--execute --reassignment-json-file %s%s",
            wording_plan_file(doc->arena, plan), throttle);
}
