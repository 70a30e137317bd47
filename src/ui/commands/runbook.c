#include "ui/commands.h"

#include "base/text.h"
#include "ui/dialogs/dialogs.h"

/* The step that a dialog was opened on. The runbook may change under it. */
typedef struct StepName {
    const Runbook *runbook;
    size_t index;
} StepName;

const StepView *open_step(const Console *console)
{
    return console->layout.panes[PANE_RUNBOOK].height > 0 || console->focus == PANE_RUNBOOK
               ? pane_item(&console->panes[PANE_RUNBOOK])
               : NULL;
}

static StepName *name_open_step(const Console *console, Arena *arena)
{
    StepName name = {console->data.runbook, (size_t)(open_step(console) - console->data.steps->steps.items)};
    return arena_copy(arena, &name, 1, sizeof name);
}

static bool still_shown(const Console *console, const StepName *step, Error *error)
{
    return step->runbook == console->data.runbook ||
           FAIL(error, STATUS_BAD_INPUT, "another runbook has been opened");
}

void after_mark(Console *console, bool saved, const Error *error)
{
    /* On a file, nobody expects a mark to be saved. */
    if (!saved && (error->status != STATUS_PARTIAL || console_data_is_live(&console->data)))
        console_say(console, ROLE_WARNING, "%s", error->message);
    console->data.pin.begun = true;
    console_data_evaluate_runbook(&console->data);
    pane_unpin(&console->panes[PANE_RUNBOOK]);
}

static const char *unless(const StepView *step, bool allowed, const char *otherwise)
{
    if (!step)
        return "No runbook step is open: see the Runbook pane (5).";
    return allowed ? NULL : otherwise;
}

const char *why_not_offer(const Console *console)
{
    const StepView *step = open_step(console);
    if (step && step->recovery && step->recovery->turn != TURN_DONE)
        return why_not_recover(console, step->recovery);
    const char *why_not = unless(step, step && step->offers.count > 0, "This step has no plan to draft now.");
    return why_not ? why_not : why_not_snapshot(console);
}

const char *why_not_question(const Console *console)
{
    const StepView *step = open_step(console);
    return unless(step, step && (step->question || step->recovery), "This step asks no question.");
}

const char *why_not_skippable(const Console *console)
{
    const StepView *step = open_step(console);
    if (step && step->recovery && step->recovery->question)
        return "There is no need to skip: press c, and say whether the broker is coming back.";
    return unless(step, step && step->can_skip, "This step has nothing left to skip.");
}

const char *why_not_tickable(const Console *console)
{
    const StepView *step = open_step(console);
    return unless(step, step && step->can_tick, "This step cannot be ticked by hand.");
}

const char *why_not_marked(const Console *console)
{
    const StepView *step = open_step(console);
    return unless(step, step && step->can_reopen, "Nobody has skipped, ticked or answered this step.");
}

void draft_step(Console *console, InputKey key UNUSED)
{
    const StepView *step = open_step(console);
    console->data.pin.begun = true;
    if (step->recovery && step->recovery->turn != TURN_DONE) {
        continue_recovery(console, step->recovery);
        return;
    }
    if (step->offers.count == 1) {
        open_action_form(console, step->offers.items[0].action, &step->offers.items[0].arguments);
        return;
    }
    Menu *menu = menu_open(console, step->title, choose_offer);
    FOR_EACH (const Offer, offer, step->offers)
        add_offer(menu, offer, NULL);
}

static void choose_answer(Console *console, const Menu *menu, const MenuItem *item)
{
    ConsoleData *data = &console->data;
    const StepName *step = menu->context;
    size_t answer = (size_t)(item - menu->items.items);
    Error error;
    bool saved = still_shown(console, step, &error) &&
                 progress_answer(data->marks, data->steps, step->index, answer, &error);
    after_mark(console, saved, &error);
}

void answer_step(Console *console, InputKey key UNUSED)
{
    const StepView *step = open_step(console);
    if (step->recovery) {
        ask_about_disks(console);
        return;
    }
    Menu *menu = menu_open_numbered(console, step->title, choose_answer);
    menu->context = name_open_step(console, &menu->dialog.arena);
    doc_add(&menu->intro, ROLE_HEADING, 0, "%s", step->question);
    for (size_t i = 0; i < step->answers.count; i++)
        menu_add(menu, step->answers.items[i], NULL, NULL);
}

static bool submit_skip(Console *console, const Prompt *prompt, Error *error)
{
    ConsoleData *data = &console->data;
    const StepName *step = prompt->context;
    Error failure;
    bool saved = still_shown(console, step, &failure) &&
                 progress_skip(data->marks, data->steps, step->index, form_text(&prompt->form, 0), &failure);
    if (!saved && failure.status == STATUS_BAD_INPUT)
        return FAIL(error, failure.status, "%s", failure.message);
    after_mark(console, saved, &failure);
    return true;
}

void skip_step(Console *console, InputKey key UNUSED)
{
    Prompt *prompt = prompt_open(console, "Skip a step", submit_skip);
    prompt->context = name_open_step(console, &prompt->dialog.arena);
    doc_add(&prompt->intro, ROLE_HEADING, 0, "%s", open_step(console)->title);
    form_add(&prompt->form, FORM_TEXT, "Reason", "The reason goes in the timeline and the report.", "");
}

static void mark_open_step(Console *console, bool (*mark)(Marks *, const RunbookView *, size_t, Error *))
{
    ConsoleData *data = &console->data;
    Error error;
    bool saved =
        mark(data->marks, data->steps, (size_t)(open_step(console) - data->steps->steps.items), &error);
    after_mark(console, saved, &error);
}

void tick_step(Console *console, InputKey key UNUSED)
{
    mark_open_step(console, progress_tick);
}

void reopen_step(Console *console, InputKey key UNUSED)
{
    mark_open_step(console, progress_reopen);
}

static void open_runbook(Console *console, const Menu *menu UNUSED, const MenuItem *item)
{
    console->data.runbook_chosen = item->value != NULL;
    console->data.runbook = item->value;
    console->focus = PANE_RUNBOOK;
    console_data_evaluate_runbook(&console->data);
    pane_unpin(&console->panes[PANE_RUNBOOK]);
    console->announced = console->data.choice.runbook;
}

void choose_runbook(Console *console, InputKey key UNUSED)
{
    const ConsoleData *data = &console->data;
    const Library *library = data->library;
    const RunbookChoice *choice = &data->choice;
    Menu *menu = menu_open(console, "Runbooks", open_runbook);
    for (size_t i = 0; i < library->runbooks.count; i++) {
        const Runbook *runbook = library->runbooks.items[i];
        const char *detail = arena_printf(&menu->dialog.arena, "%s%s%s", runbook->title,
                                          runbook == data->runbook ? " (open)" : "",
                                          runbook == choice->runbook ? " (suggested)" : "");
        menu_add(menu, runbook->id, detail, runbook);
        if (runbook == choice->runbook)
            menu->cursor = i;
    }
    menu_add(menu, "automatic", "The runbook that the findings and the logs suggest", NULL);
    if (choice->runbook)
        doc_add(&menu->intro, ROLE_TEXT, 0, "Why %s: %s", choice->runbook->id, choice->why);
    for (size_t i = 0; i < library->mistakes.count; i++)
        doc_add(&menu->intro, ROLE_WARNING, 0, "Not loaded: %s", library->mistakes.items[i]);
}
