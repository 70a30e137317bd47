#include "ui/commands.h"

#include "actions/action.h"
#include "actions/runner.h"
#include "base/text.h"
#include "ui/dialogs/dialogs.h"

#define RESUME_PHRASE "resume"

const char *needs_snapshot(const Console *console)
{
    return console->scene.snapshot ? NULL : "Nothing can be drafted until a broker answers.";
}

static void warn_if_only_looking(const Scene *scene, Doc *intro)
{
    Error error;
    if (!scene_may_change(scene, &error))
        doc_add(intro, ROLE_WARNING, 0, "A plan can be drafted, but not applied: %s", error.message);
}

static bool submit_action(Console *console, const Prompt *prompt, Error *error)
{
    const Action *action = prompt->context;
    Arena arena = {0};
    ActionArgumentList arguments = {0};
    FOR_EACH (const FormRow, row, prompt->form.rows)
        if (!text_is_blank(row->field.text))
            LIST_ADD(&arena, arguments,
                     (ActionArgument){row->label, row->kind == FORM_SWITCH ? NULL : row->field.text});
    bool started = drafting_open(console, action->name, &arguments, error);
    arena_free(&arena);
    return started;
}

static const char *text_for(const ActionArgumentList *arguments, const char *name)
{
    FOR_EACH (const ActionArgument, argument, *arguments)
        if (text_equal(argument->name, name))
            return argument->value ? argument->value : "yes";
    return "";
}

void open_action_form(Console *console, const char *name, const ActionArgumentList *arguments)
{
    const Action *action = action_find(name);
    Prompt *prompt = prompt_open(console, name, submit_action);
    prompt->title = arena_printf(&prompt->dialog.arena, "Draft %s", name);
    prompt->context = action;
    doc_add(&prompt->intro, ROLE_TEXT, 0, "A plan to %s.", action->summary);
    doc_add(&prompt->intro, ROLE_DIM, 0, "Enter drafts it for review, and changes nothing.");
    warn_if_only_looking(&console->scene, &prompt->intro);
    for (unsigned i = 0; i < ARG_COUNT; i++) {
        const ArgumentInfo *info = &argument_table[i];
        if (action->takes & ARG_BIT(i))
            form_add(&prompt->form, info->value ? FORM_TEXT : FORM_SWITCH, info->name, info->help,
                     text_for(arguments, info->name));
    }
}

/* An action about brokers takes the row's broker. Any other takes its partition, or failing that its broker.
 */
static ActionArgumentList arguments_from(Arena *arena, const Action *action, Subject subject)
{
    ActionArgumentList arguments = {0};
    if (subject.topic && !(action->requires & ARG_BIT(ARG_BROKER))) {
        LIST_ADD(arena, arguments, (ActionArgument){argument_table[ARG_TOPIC].name, subject.topic});
        LIST_ADD(arena, arguments,
                 (ActionArgument){argument_table[ARG_PARTITION].name,
                                  arena_printf(arena, "%d", subject.partition)});
    } else if (subject.broker != NO_NODE) {
        LIST_ADD(
            arena, arguments,
            (ActionArgument){argument_table[ARG_BROKER].name, arena_printf(arena, "%d", subject.broker)});
    }
    return arguments;
}

static void choose_action(Console *console, const Menu *menu, const MenuItem *item)
{
    const Action *action = item->value;
    Arena arena = {0};
    ActionArgumentList arguments = arguments_from(&arena, action, *(const Subject *)menu->context);
    open_action_form(console, action->name, &arguments);
    arena_free(&arena);
}

void open_actions(Console *console, Key key UNUSED)
{
    Subject subject = pane_subject(&console->panes[console->focus], &console->scene);
    Menu *menu = menu_open(console, "Actions", choose_action);
    subject.topic = arena_strdup(&menu->dialog.arena, subject.topic);
    menu->context = arena_copy(&menu->dialog.arena, &subject, 1, sizeof subject);
    warn_if_only_looking(&console->scene, &menu->intro);
    for (const Action *const *action = action_table; *action; action++)
        menu_add(menu, (*action)->name, (*action)->summary, *action);
}

const char *needs_interrupted(const Console *console)
{
    return scene_run(&console->scene, RUN_INTERRUPTED) ? NULL : "No plan is waiting to be resumed.";
}

static bool submit_resume(Console *console, const Prompt *prompt, Error *error)
{
    if (!text_equal(form_text(&prompt->form, 0), RESUME_PHRASE))
        return FAIL(error, STATUS_REFUSED, "type \"%s\", or press Esc to leave the plans as they are",
                    RESUME_PHRASE);
    if (!runner_launch(console->scene.settings, prompt->context, NULL, NULL, error))
        return false;
    console->focus = PANE_PLANS;
    return true;
}

void open_resume(Console *console, Key key UNUSED)
{
    const Scene *scene = &console->scene;
    Error error;
    if (!scene_may_change(scene, &error)) {
        console_say(console, ROLE_WARNING, "It cannot be resumed from here: %s", error.message);
        return;
    }
    Prompt *prompt = prompt_open(console, "Resume", submit_resume);
    prompt->context = arena_strdup(&prompt->dialog.arena, scene->cluster_id);
    for (size_t i = 0; i < history_count(scene->history); i++) {
        const Run *run = history_at(scene->history, i);
        if (run->state == RUN_INTERRUPTED)
            doc_add(&prompt->intro, ROLE_TEXT, 0, "Confirmed at %s: %s.", fmt_time(run->confirmed_at).text,
                    run->plan->summary);
    }
    doc_add(&prompt->intro, ROLE_HEADING, 0, "To finish what was confirmed, type: %s", RESUME_PHRASE);
    form_add(&prompt->form, FORM_PHRASE, "Phrase",
             "The runner checks each plan against the cluster again first.", "");
    console->requests.discard_input = true;
}

static bool submit_note(Console *console, const Prompt *prompt, Error *error UNUSED)
{
    const char *text = form_text(&prompt->form, 0);
    if (text_is_blank(text))
        return true;
    Error failure;
    if (timeline_note(console->scene.timeline, text, &failure))
        console_say(console, ROLE_GOOD, "Noted in the timeline.");
    else
        console_say(console, ROLE_WARNING, "The note is in the timeline, but was not saved: %s",
                    failure.message);
    console->scene.version++;
    return true;
}

void open_note(Console *console, Key key UNUSED)
{
    Prompt *prompt = prompt_open(console, "Add a note", submit_note);
    form_add(&prompt->form, FORM_TEXT, "Note",
             "It goes in the timeline and the report, with your name and the time.", "");
}
