#include "actions/runner/runner.h"

#include "actions/runner/finish.h"
#include "actions/runner/required_acls.h"
#include "base/text.h"

bool runner_may_change(const Settings *settings, Error *error)
{
    if (settings->read_only)
        return FAIL(error, STATUS_REFUSED, "kmedic is read-only here, and changes nothing");
    if (settings->from.count)
        return FAIL(error, STATUS_REFUSED,
                    "this is a file and not a cluster: plans can be drafted, but not applied");
    return true;
}

bool runner_accepts(const Plan *plan, const Confirmation *confirmation, Error *error)
{
    if (text_is_blank(confirmation->phrase))
        return FAIL(error, STATUS_REFUSED, "not confirmed: the phrase for this plan is '%s'", plan->confirm);
    if (!text_equal(confirmation->phrase, plan->confirm))
        return FAIL(error, STATUS_REFUSED, "not confirmed: the phrase is '%s', not '%s'", plan->confirm,
                    confirmation->phrase);
    if (plan->loses_data && (text_is_blank(confirmation->approved_by) || text_is_blank(confirmation->reason)))
        return FAIL(error, STATUS_REFUSED,
                    "this plan loses data, so it needs the data owner's name and a reason (--approved-by and "
                    "--reason)");
    return true;
}

void runner_watch_signals(void)
{
    job_watch_signals();
}

bool runner_interrupted(void)
{
    return job_interrupted();
}

static void refuse_if_applied(Job *job)
{
    const Run *run = job->run;
    if (run && !run->record->open && run->result.outcome != OUTCOME_UNCHANGED && run->record->touched)
        job_halt(job, STATUS_REFUSED, "this plan was already applied, at %s, and ended %s; draft a new one",
                 fmt_timestamp(run->confirmed_at).text, outcome_name(run->result.outcome));
}

static void record_confirmation(Job *job, const Confirmation *confirmation)
{
    Buf text = {0};
    if (confirmation->review)
        buf_printf(&text, "began plan %s, within review %s: %s", job->plan->id, confirmation->review,
                   job->plan->summary);
    else
        buf_printf(&text, "confirmed plan %s: %s", job->plan->id, job->plan->summary);
    if (!text_is_blank(confirmation->approved_by))
        buf_printf(&text, "; approved by %s", confirmation->approved_by);

    JsonWriter json;
    job_begin(job, &json, ENTRY_CONFIRMED, LEVEL_INFO, buf_finish(&text, &job->scratch));
    json_put_string(&json, "action", plan_action_name(job->plan));
    json_put_string(&json, "approved_by", confirmation->approved_by);
    json_put_string(&json, "reason", confirmation->reason);
    if (confirmation->review)
        json_put_string(&json, "review", confirmation->review);
    if (confirmation->given_at)
        json_put_int(&json, "given_at", confirmation->given_at);
    plan_write(job->plan, &json, "document");
    if (job_record(job, &json) && !job->run)
        job_halt(job, STATUS_FAILED, "the journal in %s does not keep what is written to it",
                 journal_folder(job->journal));
}

/* A cluster that does not answer passes here. The job meets that again, where the journal keeps it. */
static bool suits_cluster(Collector *collector, const Plan *plan, Error *unreachable, Error *error)
{
    Snapshot *snapshot = collector_scan(collector, (Scope){.topics = &(StringList){0}}, unreachable);
    bool same = !snapshot || text_equal(snapshot->cluster_id, plan->cluster_id) ||
                FAIL(error, STATUS_REFUSED, "the plan is for cluster %s, and this is cluster %s",
                     plan->cluster_id, snapshot->cluster_id ? snapshot->cluster_id : "(no id)");
    bool suits = same && (!snapshot || acls_are_held(plan, collector, snapshot, error));
    snapshot_release(snapshot);
    return suits;
}

static RunResult untouched(Arena *arena, const Plan *plan, const Error *error)
{
    RunResult result = {.plan = arena_strdup(arena, plan->id),
                        .outcome = OUTCOME_UNCHANGED,
                        .text = arena_strdup(arena, error->message)};
    FOR_EACH (const PlanRow, row, plan->rows)
        LIST_ADD(arena, result.rows,
                 (RowResult){arena_strdup(arena, row->topic), row->partition, OUTCOME_UNCHANGED, NULL});
    return result;
}

bool runner_apply(const Settings *settings, const Plan *plan, const Confirmation *confirmation,
                  RunListener listener, Arena *arena, RunResult *result, Error *error)
{
    Error unreachable = {0};
    Collector *collector = collector_new(settings);
    job_watch_signals();
    bool began = false, done = false;
    if (runner_may_change(settings, error) && runner_accepts(plan, confirmation, error) &&
        suits_cluster(collector, plan, &unreachable, error)) {
        Job job;
        job_open(&job, settings, plan, collector, listener);
        if (finish_lock(&job))
            refuse_if_applied(&job);
        if (!job.halted)
            record_confirmation(&job, confirmation);
        began = !job.halted;
        if (unreachable.status)
            job_halt(&job, unreachable.status, "%s", unreachable.message);
        if (began)
            done = finish_run(&job, arena, result, error);
        else
            *error = job.why;
        job_close(&job);
    }
    if (!began)
        *result = untouched(arena, plan, error);
    collector_free(collector);
    return done;
}
