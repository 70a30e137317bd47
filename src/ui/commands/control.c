/* Orders to the plan that is moving replicas. Each ends in a typed phrase, so that stray keys give none. */
#include "ui/commands.h"

#include "actions/runner/control.h"
#include "base/parse.h"
#include "base/text.h"
#include "ui/dialogs/dialogs.h"

/* What an open prompt is about. The plan is named, since another may be moving by the time it is answered. */
typedef struct Steering {
    const char *plan;
    Order order;
} Steering;

const char *needs_moving(const Console *console)
{
    if (!scene_moving(&console->scene))
        return "No plan of this journal is moving replicas.";
    return scene_may_change(&console->scene, NULL) ? NULL : "This console is read-only.";
}

const char *needs_fix(const Console *console)
{
    const Run *run = scene_stalled(&console->scene);
    Order order;
    if (!run)
        return "No plan is stalled.";
    if (!order_find(run->progress.fix, &order) || !order_is_useful(run, order))
        return "No order mends this stall.";
    return needs_moving(console);
}

static const char *phrase_of(Order order)
{
    return order_table[order].phrase ? order_table[order].phrase : order_table[order].name;
}

static bool submit_order(Console *console, const Prompt *prompt, Error *error)
{
    const Steering *steering = prompt->context;
    const Run *run = history_find(console->scene.history, steering->plan);
    const char *phrase = phrase_of(steering->order);
    int64_t rate = UNKNOWN;
    if (steering->order == ORDER_THROTTLE && !parse_rate(form_text(&prompt->form, 0), &rate, error))
        return false;
    if (!text_equal(form_text(&prompt->form, prompt->form.rows.count - 1), phrase))
        return FAIL(error, STATUS_REFUSED, "type \"%s\", or press Esc to leave the plan as it is", phrase);
    if (!run)
        return FAIL(error, STATUS_REFUSED, "plan %s is not in this cluster's journal", steering->plan);
    if (!order_fits(run, steering->order, error) ||
        !runner_order(console->scene.settings, run, steering->order, rate, error))
        return false;
    console->focus = PANE_PLANS;
    if (run->state == RUN_INTERRUPTED)
        console_say(console, ROLE_WARNING, "The plan is interrupted: the order waits until %s resumes it.",
                    key_label(COMMAND_RESUME));
    return true;
}

static void open_order(Console *console, const Run *run, Order order, int64_t rate)
{
    Prompt *prompt = prompt_open(console, "Steer the move", submit_order);
    Arena *arena = &prompt->dialog.arena;
    Steering steering = {arena_strdup(arena, run->plan->id), order};
    prompt->context = arena_copy(arena, &steering, 1, sizeof steering);

    doc_add(&prompt->intro, ROLE_TEXT, 0, "On cluster %s: %s.", run->plan->cluster_id, run->plan->summary);
    doc_add(&prompt->intro, order_table[order].phrase ? ROLE_WARNING : ROLE_TEXT, 0, "This will %s.",
            order_table[order].summary);
    doc_add(&prompt->intro, ROLE_HEADING, 0, "To order it, type: %s", phrase_of(order));
    if (order == ORDER_THROTTLE)
        form_add(&prompt->form, FORM_TEXT, "Rate",
                 "The most that a broker copies in a second, such as 100MB.", order_rate_text(rate).text);
    form_add(&prompt->form, FORM_PHRASE, "Phrase", "Esc leaves the plan as it is.", "");
    console->requests.discard_input = true;
}

static void choose_order(Console *console, const Menu *menu, const MenuItem *item)
{
    const Run *run = history_find(console->scene.history, menu->context);
    if (run)
        open_order(console, run, (Order)((const OrderInfo *)item->value - order_table),
                   run->progress.text ? run->progress.throttle : run->plan->throttle);
}

void open_orders(Console *console, Key key UNUSED)
{
    const Run *run = scene_moving(&console->scene);
    Menu *menu = menu_open(console, "Steer the move", choose_order);
    menu->context = arena_strdup(&menu->dialog.arena, run->plan->id);
    doc_add(&menu->intro, ROLE_TEXT, 0, "Plan %s: %s.", run->plan->id, run->plan->summary);
    for (Order order = 0; order < ORDER_COUNT; order++)
        if (order_is_useful(run, order))
            menu_add(menu, order_table[order].name, order_table[order].summary, &order_table[order]);
}

void open_fix(Console *console, Key key UNUSED)
{
    const Run *run = scene_stalled(&console->scene);
    Order order;
    if (order_find(run->progress.fix, &order))
        open_order(console, run, order, run->progress.fix_rate);
}
