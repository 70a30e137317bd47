#include "cli/command.h"
#include "cli/confirming.h"
#include "cli/results.h"

#include <unistd.h>

static bool run(Invocation *call, Error *error);

const Command command_apply = {
    .name = "apply",
    .usage = "FILE [--confirm PHRASE] [--approved-by NAME] [--reason TEXT] [--json]",
    .summary = "carry a plan out, to its verified end",
    .details =
        "Carries out a plan that 'kmedic plan' saved. On a terminal it shows the plan and asks you to "
        "type its phrase; a script gives --confirm. A plan that loses data also needs the data "
        "owner's name and a reason. It continues if you lose your SSH link; after Ctrl-C or a crash, 'kmedic "
        "resume' finishes the work.",
    .exits = "0 done; 1 failed, nothing changed; 2 bad arguments or plan file; 3 refused, nothing changed; "
             "4 partly applied; 5 outcome unknown.",
    .takes = OPT_BIT(OPT_CONFIRM) | OPT_BIT(OPT_APPROVED_BY) | OPT_BIT(OPT_REASON) | OPT_BIT(OPT_JSON),
    .most_operands = 1,
    .changes = true,
    .run = run,
};

static bool ask(Invocation *call, const Plan *plan, Confirmation *confirmation, Error *error)
{
    if (!runner_may_change(&call->settings, error))
        return false;
    Doc doc = {.arena = &call->arena};
    plan_explain(plan, CONFIRMING_ROWS, &doc);
    return confirming_ask(call, &doc, plan->confirm, plan->loses_data, confirmation, error) ||
           FAIL(error, error->status, "%s; nothing was changed", error->message);
}

static RunResult untouched(Arena *arena, const Plan *plan)
{
    RunResult result = {.plan = plan->id, .outcome = OUTCOME_UNCHANGED};
    FOR_EACH (const PlanRow, row, plan->rows)
        LIST_ADD(arena, result.rows, (RowResult){row->topic, row->partition, OUTCOME_UNCHANGED, NULL});
    return result;
}

static void print_result(Invocation *call, const RunResult *result, bool done)
{
    if (call->options[OPT_JSON]) {
        results_put(output_json(&call->output), result);
    } else if (done || result->outcome != OUTCOME_UNCHANGED) { /* else the error says it all */
        Doc doc = {.arena = &call->arena};
        results_explain(result, &doc);
        output_doc(&call->output, &doc);
    }
}

static bool apply(Invocation *call, const Plan *plan, Error *error)
{
    Confirmation confirmation = {
        .phrase = call->options[OPT_CONFIRM],
        .approved_by = call->options[OPT_APPROVED_BY],
        .reason = call->options[OPT_REASON],
    };
    if (!confirmation.phrase && plan_is_empty(plan))
        confirmation.phrase = plan->confirm; /* there is no effect to confirm */
    bool asks = !confirmation.phrase && isatty(STDIN_FILENO);
    RunResult result = {0};
    bool done = false;
    if (asks && !ask(call, plan, &confirmation, error))
        result = untouched(&call->arena, plan);
    else
        done = runner_apply(&call->settings, plan, &confirmation, results_listener(&call->settings),
                            &call->arena, &result, error);
    print_result(call, &result, done);
    return done;
}

static bool run(Invocation *call, Error *error)
{
    if (call->operands.count == 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "'apply' needs a plan file; 'kmedic plan ACTION -o FILE' drafts one");
    Plan *plan = plan_load(call->operands.items[0], error);
    bool done = plan && command_require_source(call, error) && apply(call, plan, error);
    plan_free(plan);
    return done;
}
