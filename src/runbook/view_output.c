/* A view as text and as JSON. */
#include "runbook/view.h"

#include "base/text.h"

#define INDENT 8

static const struct {
    const char *name, *tag;
    Role role;
} states[] = {
    [STEP_LATER] = {"later", "", ROLE_TEXT},
    [STEP_NOW] = {"now", "now", ROLE_HEADING},
    [STEP_DONE] = {"done", "done", ROLE_GOOD},
    [STEP_SKIPPED] = {"skipped", "skip", ROLE_DIM},
    [STEP_NOT_NEEDED] = {"not-needed", "n/a", ROLE_DIM},
    [STEP_CANNOT_TELL] = {"cannot-tell", "?", ROLE_WARNING},
};

const char *step_state_name(StepState state)
{
    return states[state].name;
}

const char *step_state_tag(StepState state)
{
    return states[state].tag;
}

static void describe_offer(const Offer *offer, Doc *doc)
{
    Buf call = {0};
    FOR_EACH (const ActionArgument, argument, offer->arguments) {
        buf_printf(&call, " --%s", argument->name);
        if (argument->value) {
            buf_putc(&call, ' ');
            text_shell_word(&call, argument->value);
        }
    }
    doc_add(doc, ROLE_TEXT, INDENT, "%s:", offer->label);
    doc_add(doc, ROLE_COMMAND, INDENT + 2, "kmedic plan %s%s", offer->action, buf_text(&call));
    buf_free(&call);
}

static void describe_question(const RunbookView *view, const char *question, Doc *doc)
{
    const char *id = view->runbook->id;
    IdList undecided = view->disks.brokers[DISKS_UNDECIDED];
    doc_add(doc, ROLE_HEADING, INDENT, "%s The steps depend on the answer.", question);
    for (DiskAnswer answer = DISKS_INTACT; answer < DISKS_ANSWER_COUNT; answer++) {
        DiskDecisions decided = view->disks;
        decided.brokers[answer] = ids_union(doc->arena, decided.brokers[answer], undecided);
        doc_add(doc, ROLE_TEXT, INDENT, "%s:", disk_answer_table[answer].choice);
        doc_add(doc, ROLE_COMMAND, INDENT + 2, "kmedic runbook answer %s%s", id,
                disks_options(doc->arena, disks_for_recovery(&decided)));
    }
    doc_gap(doc);
}

static void describe_recovery(const RunbookView *view, const RecoveryView *recovery, Doc *doc)
{
    const char *answers = disks_words(doc->arena, &view->disks);
    if (answers)
        doc_add(doc, ROLE_DIM, INDENT, "Answered for %s.", answers);
    if (recovery->question)
        describe_question(view, recovery->question, doc);
    doc_append(doc, &recovery->whole, INDENT);
    if (recovery->turn == TURN_REVIEW) {
        doc_gap(doc);
        doc_add(doc, ROLE_TEXT, INDENT, "To review the plans, and carry them out:");
        doc_add(doc, ROLE_COMMAND, INDENT + 2, "kmedic recover%s --apply",
                disks_options(doc->arena, disks_for_recovery(&view->disks)));
    }
    if (recovery->whole.lines.count > 0)
        doc_gap(doc);
}

void runbook_view_describe(const RunbookView *view, Doc *doc)
{
    doc_add(doc, ROLE_HEADING, 0, "%s (%s)", view->runbook->title, view->runbook->id);
    doc_gap(doc);
    FOR_EACH (const StepView, step, view->steps) {
        doc_add(doc, states[step->state].role, 0, "%-4s %2td %s", step_state_tag(step->state),
                step - view->steps.items + 1, step->title);
        if (step->note)
            doc_add(doc, ROLE_DIM, INDENT, "%s", step->note);
        if (!step->can_skip)
            continue;
        if (step->recovery)
            describe_recovery(view, step->recovery, doc);
        doc_append(doc, &step->body, INDENT);
        FOR_EACH (const Offer, offer, step->offers)
            describe_offer(offer, doc);
        if (step->question)
            doc_add(doc, ROLE_TEXT, INDENT, "%s", step->question);
        for (size_t i = 0; i < step->answers.count; i++)
            doc_add(doc, ROLE_TEXT, INDENT + 2, "- %s", step->answers.items[i]);
        if (step + 1 < view->steps.items + view->steps.count)
            doc_gap(doc);
    }
}

static void put_offer(JsonWriter *json, const Offer *offer)
{
    json_begin_object(json, NULL);
    json_put_string(json, "label", offer->label);
    json_put_string(json, "action", offer->action);
    json_begin_object(json, "arguments");
    FOR_EACH (const ActionArgument, argument, offer->arguments) {
        if (argument->value)
            json_put_string(json, argument->name, argument->value);
        else
            json_put_bool(json, argument->name, true);
    }
    json_end_object(json);
    json_end_object(json);
}

static void put_lines(JsonWriter *json, const Doc *doc)
{
    FOR_EACH (const DocLine, line, doc->lines)
        if (*line->text)
            json_put_string(json, NULL, line->text);
}

static void put_step(JsonWriter *json, const StepView *step)
{
    json_begin_object(json, NULL);
    json_put_string(json, "id", step->id);
    json_put_string(json, "title", step->title);
    json_put_string(json, "state", step_state_name(step->state));
    json_put_string(json, "note", step->note);
    json_put_string(json, "marked_by", step->user);
    json_put_known(json, "marked_at", step->marked_at);
    json_put_string(json, "reason", step->reason);
    json_begin_array(json, "text");
    if (step->recovery)
        put_lines(json, &step->recovery->whole);
    put_lines(json, &step->body);
    json_end_array(json);
    json_put_strings(json, "commands", &step->commands);
    json_begin_array(json, "actions");
    FOR_EACH (const Offer, offer, step->offers)
        put_offer(json, offer);
    json_end_array(json);
    json_put_string(json, "question", step->question);
    json_put_strings(json, "answers", &step->answers);
    json_put_string(json, "answer", step->answer == UNKNOWN ? NULL : step->answers.items[step->answer]);
    json_end_object(json);
}

void runbook_view_json(const RunbookView *view, JsonWriter *json)
{
    json_put_string(json, "runbook", view->runbook->id);
    json_put_string(json, "title", view->runbook->title);
    json_put_string(json, "current", view->current == UNKNOWN ? NULL : view->steps.items[view->current].id);
    json_begin_object(json, "disks");
    for (DiskAnswer answer = 0; answer < DISKS_ANSWER_COUNT; answer++)
        json_put_ids(json, disk_answer_table[answer].name, view->disks.brokers[answer]);
    json_end_object(json);
    json_begin_array(json, "steps");
    FOR_EACH (const StepView, step, view->steps)
        put_step(json, step);
    json_end_array(json);
}
