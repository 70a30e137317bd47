#include "cli/results.h"

#include "base/clock.h"
#include "cli/output.h"

enum {
    ROWS_SHOWN = 50,
};

static void narrate(void *context, Role role, const char *text)
{
    output_say(role, "%s %s", fmt_time(clock_wall()).text, text);
    output_say_advice(context, text);
}

RunListener results_listener(Settings *settings)
{
    return (RunListener){.say = narrate, .context = settings};
}

void results_put(JsonWriter *json, const RunResult *result)
{
    json_put_string(json, "plan", result->plan);
    json_put_string(json, "outcome", outcome_name(result->outcome));
    json_put_string(json, "summary", result->text);
    json_begin_array(json, "partitions");
    FOR_EACH (const RowResult, row, result->rows) {
        json_begin_object(json, NULL);
        json_put_string(json, "topic", row->topic);
        json_put_known(json, "partition", row->partition);
        json_put_string(json, "outcome", outcome_name(row->outcome));
        json_put_string(json, "detail", row->detail);
        json_end_object(json);
    }
    json_end_array(json);
}

void results_explain(const RunResult *result, Doc *doc)
{
    doc_add(doc, result->outcome == OUTCOME_DONE ? ROLE_GOOD : ROLE_WARNING, 0, "Plan %s: %s", result->plan,
            outcome_name(result->outcome));
    if (result->text)
        doc_add(doc, ROLE_TEXT, 2, "%s", result->text);

    /* What needs a person comes first, so that the limit never hides it behind successes. */
    static const Outcome order[] = {OUTCOME_UNKNOWN, OUTCOME_PARTIAL, OUTCOME_UNCHANGED, OUTCOME_DONE};
    int64_t notable = 0;
    for (size_t i = 0; i < COUNT_OF(order); i++)
        FOR_EACH (const RowResult, row, result->rows) {
            if (row->outcome != order[i] || (row->outcome == result->outcome && !row->detail))
                continue;
            if (notable++ < ROWS_SHOWN)
                doc_add(doc, ROLE_TEXT, 2, "%s-%d %s%s%s", row->topic, row->partition,
                        outcome_name(row->outcome), row->detail ? ": " : "", row->detail ? row->detail : "");
        }
    if (notable > ROWS_SHOWN)
        doc_add(doc, ROLE_DIM, 2, "and %s more; 'kmedic report --json' lists them all",
                fmt_count(notable - ROWS_SHOWN).text);
}
