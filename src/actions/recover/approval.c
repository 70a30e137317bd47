#include "actions/recover/approval.h"

#include "actions/recover/progress.h"
#include "actions/runner/record.h"
#include "base/text.h"

Outcome outcome_with(Outcome so_far, Outcome plan)
{
    if (so_far == OUTCOME_UNKNOWN || plan == OUTCOME_UNCHANGED)
        return so_far;
    return plan == OUTCOME_DONE ? OUTCOME_PARTIAL : plan;
}

/* Frees `text`. */
static void begin_entry(const Approval *approval, JsonWriter *json, const char *event, Level level, Buf *text)
{
    journal_begin(json, ENTRY_RECOVERY, NULL);
    journal_put_text(json, level, buf_text(text));
    json_put_string(json, "review", approval->review->id);
    json_put_string(json, "event", event);
    buf_free(text);
}

/* A second run would have the whole of the bounds again. */
static bool claim_review(const Approval *approval, const Settings *settings, Error *error)
{
    const RecoveryReview *review = approval->review;
    RecoveryHistory *history = recovery_history_open(settings->state_dir, review->cluster_id);
    bool claimed = journal_lock(approval->journal, run_lock_name(review->id).text, error) &&
                   recovery_history_refresh(history, NULL, error) &&
                   (!recovery_history_find(history, review->id) || FAIL(error, STATUS_REFUSED, "used"));
    recovery_history_close(history);
    if (!claimed && error->status == STATUS_REFUSED)
        error_set(error, STATUS_REFUSED, "review %s was already confirmed; draft a new one", review->id);
    return claimed;
}

static bool record_confirmation(const Approval *approval, Error *error)
{
    const Confirmation *confirmation = &approval->confirmation;
    Buf text = {0};
    buf_printf(&text, "confirmed review %s: %s", approval->review->id, approval->review->summary);
    if (!text_is_blank(confirmation->approved_by))
        buf_printf(&text, "; approved by %s", confirmation->approved_by);
    JsonWriter json;
    begin_entry(approval, &json, "confirmed", LEVEL_INFO, &text);
    json_put_string(&json, "approved_by", confirmation->approved_by);
    json_put_string(&json, "reason", confirmation->reason);
    recovery_review_write(approval->review, &json, "document");
    return journal_append(approval->journal, &json, error);
}

bool approval_open(Approval *approval, const Settings *settings, const RecoveryReview *review,
                   const Confirmation *confirmation, Error *error)
{
    *approval = (Approval){
        .review = review,
        .confirmation = *confirmation,
        .journal = journal_open(settings->state_dir, review->cluster_id),
        .since = confirmation->given_at ? confirmation->given_at : clock_wall(),
    };
    if (recovery_review_accepts(review, confirmation, error) && approval_holds(approval, error) &&
        claim_review(approval, settings, error) && record_confirmation(approval, error))
        return true;
    if (error->status == STATUS_FAILED)
        error_set(error, STATUS_FAILED, "%s; with no journal there is no change", error->message);
    journal_close(approval->journal);
    *approval = (Approval){0};
    return false;
}

bool approval_holds(const Approval *approval, Error *error)
{
    return clock_wall() - approval->since <= CONFIRMATION_LIFE ||
           FAIL(error, STATUS_REFUSED, "the confirmation '%s' has lapsed, after %s",
                approval->review->confirm, fmt_duration(CONFIRMATION_LIFE).text);
}

bool approval_covers(const Approval *approval, const Plan *plan, Error *error)
{
    if (!approval_holds(approval, error))
        return false;
    return bounds_admit(&approval->review->bounds, approval->spent, plan, error) ||
           FAIL(error, STATUS_REFUSED, "the next plan goes beyond its review: %s", error->message);
}

bool approval_apply(Approval *approval, const Settings *settings, const Plan *plan, RunListener listener,
                    Arena *arena, RunResult *result, Error *error)
{
    Confirmation confirmation = approval->confirmation;
    confirmation.phrase = plan->confirm;
    confirmation.review = approval->review->id;
    confirmation.given_at = plan->loses_data ? approval->since : 0;
    bool done = runner_apply(settings, plan, &confirmation, listener, arena, result, error);

    approval->outcome = outcome_with(approval->outcome, result->outcome);
    approval->plans_done += done;
    if (result->outcome != OUTCOME_UNCHANGED)
        approval->spent = copy_amount_with(approval->spent, plan);
    /* A reassignment can take hours, and the plans after it were shown too. */
    if (done && !plan->loses_data)
        approval->since = clock_wall();
    return done;
}

void approval_note_wait(Approval *approval, const char *title)
{
    if (!approval->review)
        return;
    Buf text = {0};
    buf_printf(&text, "the recovery waits: %s", title);
    JsonWriter json;
    begin_entry(approval, &json, "waiting", LEVEL_INFO, &text);
    journal_append(approval->journal, &json, &(Error){0});
}

void approval_close(Approval *approval, const char *why)
{
    if (!approval->review)
        return;
    Outcome outcome = !why && approval->outcome == OUTCOME_PARTIAL ? OUTCOME_DONE : approval->outcome;
    Buf text = {0};
    if (why)
        buf_printf(&text, "review %s ends here: %s", approval->review->id, why);
    else
        buf_printf(&text, "review %s has no plan left", approval->review->id);
    JsonWriter json;
    begin_entry(approval, &json, "ended", why ? LEVEL_WARNING : LEVEL_GOOD, &text);
    json_put_string(&json, "outcome", outcome_name(outcome));
    journal_append(approval->journal, &json, &(Error){0});
    journal_close(approval->journal);
    *approval = (Approval){0};
}
