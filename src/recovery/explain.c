#include "recovery/recovery.h"

#include "base/text.h"

enum {
    STEP_INDENT = 3,
};

const char *recovery_kind_name(RecoveryKind kind)
{
    static const char *const names[] = {
        [RECOVERY_STOP] = "stop", [RECOVERY_START] = "start",   [RECOVERY_WAIT] = "wait",
        [RECOVERY_PLAN] = "plan", [RECOVERY_CHOOSE] = "choose",
    };
    return names[kind];
}

/* The reason, the loss unless its option has told it, and the command. */
static void explain_plain(const RecoveryStep *step, bool with_loss, int indent, Doc *doc)
{
    doc_add(doc, step->forecast ? ROLE_DIM : ROLE_TEXT, indent, "%s", step->why);
    if (step->loses && with_loss)
        doc_add(doc, ROLE_CRITICAL, indent, "%s", step->loses);
    /* Nobody is to copy the command of a plan whose partitions may change. */
    if (step->kind != RECOVERY_PLAN || step->forecast)
        return;
    Buf command = {0};
    buf_puts(&command, "kmedic plan");
    FOR_EACH (const char *, word, step->arguments) {
        buf_putc(&command, ' ');
        text_shell_word(&command, *word);
    }
    doc_add(doc, ROLE_COMMAND, indent, "%s", buf_finish(&command, doc->arena));
}

void recovery_explain_step(const RecoveryStep *step, int indent, Doc *doc)
{
    explain_plain(step, true, indent, doc);
    FOR_EACH (const RecoveryOption, option, step->options) {
        doc_add(doc, ROLE_HEADING, indent, "%s: %s", option == step->options.items ? "Either" : "Or",
                option->title);
        doc_add(doc, option->erases.count ? ROLE_CRITICAL : ROLE_TEXT, indent + 2, "%s", option->loses);
        FOR_EACH (const RecoveryStep, inner, option->steps) {
            doc_add(doc, ROLE_TEXT, indent + 2, "%s.", inner->title);
            explain_plain(inner, inner->loses != option->loses, indent + 4, doc);
        }
    }
}

void recovery_explain(const Recovery *recovery, Doc *doc)
{
    if (recovery->steps.count == 0)
        doc_add(doc, ROLE_GOOD, 0,
                "No step is left: every partition has a leader, and its replicas are in sync.");
    FOR_EACH (const RecoveryStep, step, recovery->steps) {
        doc_gap(doc);
        doc_add(doc, ROLE_HEADING, 0, "%td. %s%s", step - recovery->steps.items + 1, step->title,
                step->forecast ? " (may change)" : "");
        recovery_explain_step(step, STEP_INDENT, doc);
    }
    if (recovery->remark) {
        doc_gap(doc);
        doc_add(doc, ROLE_WARNING, 0, "%s", recovery->remark);
    }
}
