#include "ui/dialogs/dialogs.h"

#include "actions/actions.h"
#include "actions/runner/runner.h"
#include "config/shown_commands.h"
#include "ui/pager.h"
#include "ui/term/wrap.h"

#define LEAST_PLAN_ROWS 4 /* with its title */
#define LEAST_WIDTH 30

enum {
    ROW_APPROVER,
    ROW_REASON,
};

typedef struct Review {
    Dialog dialog;
    Plan *plan; /* or NULL */
    const char *title;
    Doc doc;
    Pager pager;
    Doc question; /* the target and the phrase, or why there is nothing to confirm; never scrolled away */
    Form form;    /* no rows if it cannot be confirmed */
    bool whole;   /* the last frame showed all of the question and the form */
} Review;

static bool launch(Console *console, const Review *review, Error *error)
{
    const Form *form = &review->form;
    const Plan *plan = review->plan;
    Confirmation confirmation = {.phrase = form_text(form, form->rows.count - 1)};
    if (plan->loses_data) {
        confirmation.approved_by = form_text(form, ROW_APPROVER);
        confirmation.reason = form_text(form, ROW_REASON);
    }
    if (!runner_accepts(plan, &confirmation, error) ||
        !runner_launch(console->data.settings, plan->cluster_id, plan, &confirmation, error))
        return false;
    pane_unpin(&console->panes[PANE_RUNBOOK]);
    reader_open(console, "Applying", pane_kinds[PANE_PLANS]->describe, (RowId){plan->id, UNKNOWN},
                NO_SUBJECT);
    return true;
}

static void key(Console *console, Dialog *dialog, InputKey pressed)
{
    Review *review = (Review *)dialog;
    bool typing = review->form.rows.count > 0;
    bool scrolls = !typing || pressed.code == INPUT_UP || pressed.code == INPUT_DOWN ||
                   pressed.code == INPUT_PAGE_UP || pressed.code == INPUT_PAGE_DOWN;
    if (!typing && key_binding(pressed) == &key_table[COMMAND_QUIT])
        dialog_close(console);
    else if (scrolls)
        pager_move(&review->pager, &review->doc, key_motion(pressed));
    else if (review->whole && form_key(&review->form, pressed))
        launch(console, review, &review->form.problem);
}

static void draw(Console *console UNUSED, Dialog *dialog, Canvas *canvas, Rect area)
{
    Review *review = (Review *)dialog;
    bool typing = review->form.rows.count > 0;
    int width = rect_inset(area).width;
    int form_rows = typing ? form_height(&review->form, canvas->arena, width) : 0;
    LineList question = doc_wrap(&review->question, canvas->arena, width);

    int foot_rows = 1 + (int)question.count + form_rows;
    review->whole = width >= LEAST_WIDTH && foot_rows + LEAST_PLAN_ROWS <= area.height;
    if (typing && !review->whole) {
        question.count = 0;
        doc_line_wrap(&(DocLine){ROLE_WARNING, 0, "Enlarge the terminal to confirm."}, canvas->arena, width,
                      &question);
        foot_rows = 1 + (int)question.count;
    }

    Rect foot = rect_bottom(area, foot_rows), body = rect_inset(rect_below(foot, 1));
    area.height -= foot.height;
    if (review->plan)
        pager_draw(&review->pager, &review->doc, canvas, area, review->title);
    else
        canvas_fade(canvas, area);
    canvas_clear(canvas, foot);
    canvas_title(canvas, foot, true, typing ? "Confirm" : "Nothing to confirm", NULL);
    canvas_draw_lines(canvas, body, &question);
    if (typing && review->whole)
        form_draw(&review->form, canvas, rect_below(body, (int)question.count));
}

static void release(Dialog *dialog)
{
    plan_free(((Review *)dialog)->plan);
}

static const DialogKind confirming = {
    .key = key,
    .draw = draw,
    .release = release,
    .hints = {{"Up Down PgDn", "read the plan"},
              {"Tab", "next field"},
              {"Enter", "apply"},
              {"Esc", "cancel"}},
};

static const DialogKind reading = {
    .key = key,
    .draw = draw,
    .release = release,
    .hints = {{"Up Down Space", "scroll"}, {"Esc", "back"}},
};

static void ask(Review *review)
{
    const Plan *plan = review->plan;
    doc_add(&review->question, plan->loses_data ? ROLE_CRITICAL : ROLE_TEXT, 0, "%sOn cluster %s: %s.",
            plan->loses_data ? "THIS LOSES DATA. " : "", plan->cluster_id, plan->summary);
    doc_add(&review->question, ROLE_HEADING, 0, "To apply it, type: %s", plan->confirm);
    if (plan->loses_data) {
        form_add(&review->form, FORM_TEXT, "Approved by", "Who owns this data, and agreed to lose it.", "");
        form_add(&review->form, FORM_TEXT, "Reason",
                 "Why the in-sync replica will not return. This goes in the report.", "");
    }
    form_add(&review->form, FORM_PHRASE, "Phrase", "Esc leaves the cluster as it is.", "");
}

void review_open(Console *console, Plan *plan, const char *refusal)
{
    Error why_not;
    bool allowed = !refusal && !plan_is_empty(plan) && console_data_may_change(&console->data, &why_not);
    Review *review = dialog_open(console, allowed ? &confirming : &reading, sizeof *review);
    Arena *arena = &review->dialog.arena;
    review->plan = plan;
    review->doc.arena = review->question.arena = review->form.arena = arena;
    if (plan) {
        review->title = arena_printf(arena, "Plan: %s", plan_action_name(plan));
        plan_explain(plan, SIZE_MAX, &review->doc);
        review->doc = commands_add_options(console->data.settings, &review->doc);
    }

    if (allowed)
        ask(review);
    else if (refusal)
        doc_add(&review->question, ROLE_CRITICAL, 0, "No plan: %s", refusal);
    else if (plan_is_empty(plan))
        doc_add(&review->question, ROLE_TEXT, 0, "This plan would change nothing.");
    else
        doc_add(&review->question, ROLE_WARNING, 0, "The plan cannot be applied from here: %s",
                why_not.message);
    console->requests.discard_input = allowed;
}
