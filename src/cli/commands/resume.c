#include "actions/recover/progress.h"
#include "cli/command.h"
#include "cli/results.h"
#include "sources/cluster/known_addresses.h"

static bool run(Invocation *call, Error *error);

const Command command_resume = {
    .name = "resume",
    .usage = "[--json]",
    .summary = "finish what an interrupted apply left",
    .details = "Finishes every plan that was interrupted, clean-up included, and follows any that is still "
               "running to its end. It works from the journal, so give it the same --state-dir.",
    .exits = "0 done, or nothing to do; 1 failed, nothing changed; 2 bad arguments; 3 refused, nothing "
             "changed; 4 partly applied; 5 outcome unknown.",
    .takes = OPT_BIT(OPT_JSON),
    .needs_source = true,
    .changes = true,
    .run = run,
};

static Outcome overall(const RunResults *results)
{
    Outcome outcome = results->count > 0 ? results->items[0].outcome : OUTCOME_UNCHANGED;
    FOR_EACH (const RunResult, result, *results) {
        if (result->outcome == OUTCOME_UNKNOWN)
            return OUTCOME_UNKNOWN;
        if (result->outcome != outcome)
            outcome = OUTCOME_PARTIAL;
    }
    return outcome;
}

/* With one plan, which is usual, the document also reads like that of `apply`. */
static void put_results(JsonWriter *json, const RunResults *results)
{
    results_put(json, results->count == 1 ? results->items : &(RunResult){.outcome = overall(results)});
    json_begin_array(json, "plans");
    FOR_EACH (const RunResult, result, *results) {
        json_begin_object(json, NULL);
        results_put(json, result);
        json_end_object(json);
    }
    json_end_array(json);
}

/* The plans that a recovery had not begun are not for `resume`, and its silence must not hide them. */
static const char *interrupted_recovery(Invocation *call)
{
    StringList clusters = known_addresses_clusters(&call->arena, &call->settings);
    return clusters.count == 1
               ? recovery_interruption(&call->arena, call->settings.state_dir, clusters.items[0], 0)
               : NULL;
}

static bool run(Invocation *call, Error *error)
{
    RunResults results = {0};
    bool done =
        runner_resume(&call->settings, results_listener(&call->settings), &call->arena, &results, error);
    const char *interruption = interrupted_recovery(call);
    if (call->options[OPT_JSON]) {
        put_results(output_json(&call->output), &results);
        json_put_string(output_json(&call->output), "interrupted_recovery", interruption);
        return done;
    }
    Doc doc = {.arena = &call->arena};
    FOR_EACH (const RunResult, result, results)
        results_explain(result, &doc);
    if (done && results.count == 0)
        doc_add(&doc, ROLE_TEXT, 0, "No plan is left to resume, by the journals in %s.",
                call->settings.state_dir);
    if (interruption)
        doc_add(&doc, ROLE_WARNING, 0, "%s", interruption);
    output_doc(&call->output, &doc);
    return done;
}
