/* A runbook as text, with no cluster to fill it in from. */
#include "describe/words.h"
#include "runbook/step.h"

#define INDENT 3

/* YAML lets an expression or a paragraph run over several lines. */
static const char *one_line(Arena *arena, const char *text)
{
    Buf out = {0};
    for (const char *at = text; *at; at++)
        if (*at != '\n' || at[1])
            buf_putc(&out, *at == '\n' ? ' ' : *at);
    return buf_finish(&out, arena);
}

static void describe_action(const Block *block, int indent, Doc *doc)
{
    Buf call = {0};
    FOR_EACH (const BlockArgument, argument, block->arguments) {
        buf_printf(&call, " --%s", argument->name);
        if (!argument->is_switch)
            buf_printf(&call, " %s", argument->value.source);
    }
    doc_add(doc, ROLE_TEXT, indent, "Action: %s", one_line(doc->arena, block->text.source));
    doc_add(doc, ROLE_COMMAND, indent + 2, "kmedic plan %s%s", block->action, buf_text(&call));
    buf_free(&call);
}

static void describe_block(const Block *block, int indent, Doc *doc)
{
    if (block->each) {
        doc_add(doc, ROLE_DIM, indent, "For each of %s:", one_line(doc->arena, block->each->source));
        indent += 2;
    }
    if (block->condition) {
        doc_add(doc, ROLE_DIM, indent, "If %s:", one_line(doc->arena, block->condition->source));
        indent += 2;
    }
    switch (block->kind) {
    case BLOCK_TEXT:
        doc_add(doc, block->role, indent, "%s", one_line(doc->arena, block->text.source));
        break;
    case BLOCK_COMMAND:
        doc_add(doc, ROLE_COMMAND, indent + 2, "%s", block->text.source);
        break;
    case BLOCK_ACTION:
        describe_action(block, indent, doc);
        break;
    case BLOCK_SHOW:
        doc_add(doc, ROLE_TEXT, indent, "{{%s}}", one_line(doc->arena, block->table->source));
        break;
    case BLOCK_FINDINGS:
        doc_add(doc, ROLE_TEXT, indent, "Any of these findings: %s", words_list(doc->arena, &block->ids));
        break;
    case BLOCK_LOGS:
        doc_add(doc, ROLE_TEXT, indent, "Any of these in the logs: %s", words_list(doc->arena, &block->ids));
        break;
    case BLOCK_GROUP:
        FOR_EACH (const Block, inner, block->body)
            describe_block(inner, indent, doc);
        break;
    }
}

static const char *destination(const Runbook *runbook, size_t jump, Arena *arena)
{
    if (jump == NO_JUMP)
        return "go on";
    return jump == runbook->steps.count ? "stop" : arena_printf(arena, "go to step %zu", jump + 1);
}

static void describe_step(const Runbook *runbook, const Step *step, Doc *doc)
{
    doc_gap(doc);
    doc_add(doc, ROLE_HEADING, 0, "%td. %s", step - runbook->steps.items + 1, step->title);
    if (step->when)
        doc_add(doc, ROLE_DIM, INDENT, "Needed when %s", one_line(doc->arena, step->when->source));
    if (step->done)
        doc_add(doc, ROLE_DIM, INDENT, "Done when %s", one_line(doc->arena, step->done->source));
    if (step->recovers)
        doc_add(doc, ROLE_DIM, INDENT,
                "Asks whether each dead broker is coming back, and shows the steps of kmedic recover.");
    FOR_EACH (const Block, block, step->body)
        describe_block(block, INDENT, doc);
    if (step->answers.count > 0)
        doc_add(doc, ROLE_TEXT, INDENT, "%s", one_line(doc->arena, step->question.source));
    FOR_EACH (const StepAnswer, answer, step->answers)
        doc_add(doc, ROLE_TEXT, INDENT + 2, "%s: %s", answer->text,
                destination(runbook, answer->jump != NO_JUMP ? answer->jump : step->jump, doc->arena));
    if (step->jump != NO_JUMP && step->answers.count == 0)
        doc_add(doc, ROLE_DIM, INDENT, "Then %s.", destination(runbook, step->jump, doc->arena));
}

void runbook_describe(const Runbook *runbook, Doc *doc)
{
    doc_add(doc, ROLE_HEADING, 0, "%s (%s)", runbook->title, runbook->id);
    if (*runbook->summary)
        doc_add(doc, ROLE_TEXT, 0, "%s", runbook->summary);
    if (runbook->suggested_by.count > 0)
        doc_add(doc, ROLE_DIM, 0, "Suggested by %s", words_list(doc->arena, &runbook->suggested_by));
    FOR_EACH (const Step, step, runbook->steps)
        describe_step(runbook, step, doc);
}
