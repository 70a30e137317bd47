#include "runbook/recovery_view.h"

#include "base/format.h"

#define LABEL_WIDTH 6 /* "Next: " */
#define MOST_TITLES 6

static RecoveryTurn turn_of(const RecoverySteps *steps)
{
    if (steps->count == 0)
        return TURN_DONE;
    const RecoveryStep *next = &steps->items[0];
    if (next->kind == RECOVERY_PLAN)
        return TURN_REVIEW;
    if (next->kind == RECOVERY_CHOOSE)
        return TURN_CHOOSE;
    return next->needs_person ? TURN_PERSON : TURN_WAIT;
}

/* A start that is listed looks harmless, but before its turn it can erase records. */
static const char *caution_of(const RecoveryStep *later)
{
    if (later->loses_data)
        return " (loses data)";
    return later->kind == RECOVERY_START ? " (do not start yet)" : "";
}

static void write_brief(const RecoverySteps *steps, Doc *doc)
{
    const RecoveryStep *next = &steps->items[0];
    doc_add(doc, ROLE_HEADING, 0, "Next: %s", next->title);
    if (next->loses)
        doc_add(doc, ROLE_CRITICAL, LABEL_WIDTH, "%s", next->loses);
    /* A plan has its review. For any other step the reason is the instruction. */
    if (next->kind != RECOVERY_PLAN)
        doc_add(doc, ROLE_TEXT, LABEL_WIDTH, "%s", next->why);
    FOR_EACH (const RecoveryOption, option, next->options)
        doc_add(doc, ROLE_WARNING, LABEL_WIDTH, "%s %s",
                option == next->options.items ? "Either:" : "Or:", option->title);

    size_t shown = MIN_OF(steps->count, MOST_TITLES);
    for (size_t i = 1; i < shown; i++) {
        const char *caution = caution_of(&steps->items[i]);
        doc_add(doc, *caution ? ROLE_WARNING : ROLE_TEXT, 0, "Then: %s%s", steps->items[i].title, caution);
    }
    if (shown < steps->count)
        doc_add(doc, ROLE_TEXT, 0, "Then: %s",
                fmt_counted((int64_t)(steps->count - shown), "more step").text);
    if (next->kind == RECOVERY_PLAN)
        doc_add(doc, ROLE_DIM, 0, "Why this comes first: %s", next->why);
}

static OptionView view_option(Arena *arena, const RecoveryOption *option)
{
    OptionView view = {arena_strdup(arena, option->title), arena_strdup(arena, option->loses),
                       .steps = {.arena = arena}};
    if (option->steps.count == 0)
        return view;
    recovery_explain(&(Recovery){.steps = option->steps}, &view.steps);
    FOR_EACH (const char *const, word, option->steps.items[0].arguments)
        LIST_ADD(arena, view.plan, arena_strdup(arena, *word));
    return view;
}

static void show_steps(Arena *arena, const RecoverySummary *summary, RecoveryView *view)
{
    const RecoverySteps *steps = &summary->recovery.steps;
    view->turn = turn_of(steps);
    if (steps->count == 0)
        return;
    view->loses_data = steps->items[0].loses_data;
    write_brief(steps, &view->brief);
    if (summary->recovery.remark)
        doc_add(&view->brief, ROLE_WARNING, 0, "%s", summary->recovery.remark);
    recovery_explain(&summary->recovery, &view->whole);
    FOR_EACH (const RecoveryOption, option, steps->items[0].options)
        LIST_ADD(arena, view->options, view_option(arena, option));
}

const RecoveryView *recovery_view(Arena *arena, const DiskDecisions *decisions,
                                  const RecoverySummary *summary)
{
    RecoveryView *view = ARENA_NEW(arena, RecoveryView);
    view->brief.arena = view->whole.arena = arena;
    if (!disks_are_decided(decisions)) {
        view->turn = TURN_ANSWER;
        view->question = disks_question(arena, decisions->brokers[DISKS_UNDECIDED]);
    } else if (!summary) {
        doc_add(&view->brief, ROLE_DIM, 0, "Working out the steps.");
        view->whole = view->brief;
    } else if (summary->problem) {
        view->turn = TURN_ANSWER;
        doc_add(&view->brief, ROLE_CRITICAL, 0, "The answers do not fit the cluster: %s", summary->problem);
        view->whole = view->brief;
    } else {
        show_steps(arena, summary, view);
    }
    return view;
}
