#include "actions/runner/control.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/prompt.h"
#include "cli/stray.h"
#include "cli/suggest.h"
#include "report/report.h"

#include <unistd.h>

#define ORDERS "pause, continue, throttle RATE, stop or cancel"
#define NEEDS_NO_BROKER "with --cluster-id ID an order needs no broker"

static bool run(Invocation *call, Error *error);
static void explain(Doc *doc);

const Command command_control = {
    .name = "control",
    .usage = "pause | continue | throttle RATE | stop | cancel [--confirm PHRASE] [--json]",
    .summary = "steer the plan that is moving replicas",
    .details =
        "Leaves an order in the journal, and waits until the plan's runner has taken it up. Give it the "
        "same --state-dir as the runner. It needs no cluster: with none given, it steers the state "
        "folder's only moving plan, or that of --cluster-id. An interrupted plan keeps the order for "
        "'kmedic resume'.",
    .exits =
        "0 taken up, or kept for resume; 1 failed, no order given; 2 bad arguments; 3 no plan is moving, "
        "or refused; 5 the order stands, but was not seen to be taken up.",
    .takes = OPT_BIT(OPT_CONFIRM) | OPT_BIT(OPT_CLUSTER_ID) | OPT_BIT(OPT_JSON),
    .most_operands = 2,
    .needs_only_journal = true,
    .changes = true,
    .run = run,
    .explain = explain,
};

typedef struct Wish {
    RunControl control;
    int64_t rate;
} Wish;

static void explain(Doc *doc)
{
    doc_add(doc, ROLE_HEADING, 0, "Orders");
    for (const ControlInfo *info = control_table; info < control_table + CONTROL_COUNT; info++) {
        doc_add(doc, ROLE_TEXT, 2, "%s: %s", info->name, info->summary);
        if (info->phrase)
            doc_add(doc, ROLE_DIM, 4, "Type \"%s\" when asked, or give it with --confirm.", info->phrase);
    }
}

static bool read_wish(const Invocation *call, Wish *wish, Error *error)
{
    const StringList *words = &call->operands;
    if (words->count == 0)
        return FAIL(error, STATUS_BAD_INPUT, "'control' needs an order: " ORDERS);
    if (!control_find(words->items[0], &wish->control)) {
        Suggestion suggestion = {.typed = words->items[0]};
        for (size_t i = 0; i < CONTROL_COUNT; i++)
            suggest_consider(&suggestion, control_table[i].name);
        return FAIL(error, STATUS_BAD_INPUT, "unknown order %s; %s",
                    suggest_typed(&suggestion, stray_position(call, suggestion.typed)).text,
                    suggest_text(&suggestion, "", "give " ORDERS).text);
    }
    if (wish->control != CONTROL_THROTTLE)
        return words->count == 1 ||
               FAIL(error, STATUS_BAD_INPUT, "'control %s' takes nothing more, but got argument %zu",
                    words->items[0], stray_position(call, words->items[1]));
    if (words->count == 1)
        return FAIL(error, STATUS_BAD_INPUT, "'control throttle' needs a rate, such as 100MB");
    if (parse_rate(words->items[1], &wish->rate, error))
        return true;
    if (stray_follows_secret(call, words->items[1]))
        error_set(error, STATUS_BAD_INPUT, "argument %zu is not a rate, such as 100MB",
                  stray_position(call, words->items[1]));
    return false;
}

/* The clusters that may be meant. One that is named and silent is never guessed from the journals. */
static bool find_clusters(Invocation *call, StringList *clusters, Error *error)
{
    if (call->options[OPT_CLUSTER_ID]) {
        LIST_ADD(&call->arena, *clusters, call->options[OPT_CLUSTER_ID]);
        return true;
    }
    if (call->settings_mistake.status != STATUS_DONE)
        return FAIL(error, STATUS_BAD_INPUT, "%s; " NEEDS_NO_BROKER, call->settings_mistake.message);
    if (!settings_have_source(&call->settings))
        return journal_clusters(&call->arena, call->settings.state_dir, clusters, error);
    Error cause;
    Collector *collector = collector_new(&call->settings);
    Snapshot *snapshot = collector_scan(collector, (Scope){.topics = &(StringList){0}}, &cause);
    if (snapshot)
        LIST_ADD(&call->arena, *clusters, arena_strdup(&call->arena, snapshot->cluster_id));
    snapshot_release(snapshot);
    collector_free(collector);
    return clusters->count > 0 || FAIL(error, cause.status, "%s; " NEEDS_NO_BROKER, cause.message);
}

/* Leaves in `*found`, for the caller to close even on failure, the one history that has a moving plan. */
static bool find_history(Invocation *call, History **found, Error *error)
{
    StringList clusters = {0};
    if (!find_clusters(call, &clusters, error))
        return false;
    const char *damage = NULL;
    FOR_EACH (const char *, cluster, clusters) {
        History *history = history_open(call->settings.state_dir, *cluster);
        bool sound = history_refresh(history, NULL, error), moving = sound && runner_moving(history);
        if (sound && !damage)
            damage = arena_strdup(&call->arena, journal_damage(history_journal(history)));
        if (moving && !*found) {
            *found = history;
            continue;
        }
        history_close(history);
        if (!sound)
            return false;
        if (moving)
            return FAIL(error, STATUS_BAD_INPUT,
                        "plans are moving replicas on clusters %s and %s; choose with -b or --cluster-id",
                        runner_moving(*found)->plan->cluster_id, *cluster);
    }
    if (!*found && damage)
        return FAIL(error, STATUS_FAILED, "cannot tell whether a plan is moving replicas: %s", damage);
    return *found || FAIL(error, STATUS_REFUSED, "no plan is moving replicas, by the journals in %s",
                          call->settings.state_dir);
}

static bool confirm(Invocation *call, const Plan *plan, const ControlInfo *info, Error *error)
{
    const char *typed = call->options[OPT_CONFIRM];
    if (!info->phrase)
        return true;
    if (!typed && isatty(STDIN_FILENO)) {
        const char *question = arena_printf(
            &call->arena,
            "Plan %s, on cluster %s, is to %s. This will %s. To go ahead, type \"%s\". Ctrl-C leaves.",
            plan->id, plan->cluster_id, plan->summary, info->summary, info->phrase);
        typed = prompt_ask(&call->arena, question, PASTE_REFUSED, error);
        if (!typed)
            return false;
    }
    return text_equal(typed, info->phrase) ||
           FAIL(error, STATUS_REFUSED, "not confirmed: '%s' takes the phrase \"%s\", typed or with --confirm",
                info->name, info->phrase);
}

static void print_result(Invocation *call, const Run *moving, Wish wish, bool taken_up)
{
    const char *name = control_table[wish.control].name;
    const char *standing = moving->state == RUN_RUNNING ? moving->progress.text : moving->result.text;
    if (call->options[OPT_JSON]) {
        JsonWriter *json = output_json(&call->output);
        json_put_string(json, "plan", moving->plan->id);
        json_put_string(json, "order", name);
        json_put_known(json, "rate", wish.rate);
        json_put_bool(json, "taken_up", taken_up);
        json_put_string(json, "state", report_state_name(moving->state));
        json_put_string(json, "text", standing);
        return;
    }
    Doc doc = {.arena = &call->arena};
    if (taken_up) {
        doc_add(&doc, ROLE_GOOD, 0, "The runner of plan %s took up the order: %s%s%s.", moving->plan->id,
                name, wish.rate == UNKNOWN ? "" : " ", wish.rate == UNKNOWN ? "" : fmt_rate(wish.rate).text);
        doc_add(&doc, ROLE_TEXT, 0, "%s", standing);
    } else if (moving->state == RUN_INTERRUPTED) {
        doc_add(&doc, ROLE_WARNING, 0,
                "Plan %s is interrupted, so nothing has changed yet: the order waits for 'kmedic resume'.",
                moving->plan->id);
    }
    output_doc(&call->output, &doc);
}

static bool steer(Invocation *call, History *history, Wish wish, Error *error)
{
    /* The plan can end while the phrase is typed. */
    const Run *moving = runner_moving(history);
    if (!confirm(call, moving->plan, &control_table[wish.control], error) ||
        !history_refresh(history, NULL, error) || !control_fits(moving, wish.control, error) ||
        !runner_control(&call->settings, moving, wish.control, wish.rate, error))
        return false;
    bool running = moving->state == RUN_RUNNING;
    bool taken_up = running && control_await(&call->settings, history, moving, wish.control, error);
    print_result(call, moving, wish, taken_up);
    return taken_up || !running;
}

static bool run(Invocation *call, Error *error)
{
    Wish wish = {.rate = UNKNOWN};
    History *history = NULL;
    bool done = read_wish(call, &wish, error) && runner_may_change(&call->settings, error) &&
                find_history(call, &history, error) && steer(call, history, wish, error);
    history_close(history);
    return done;
}
