#include "actions/runner/finish.h"

#include "actions/runner/configs.h"
#include "actions/runner/loop.h"
#include "base/text.h"
#include "model/throttles.h"

#define MOVES_LOCK "moves"

bool finish_lock(Job *job)
{
    Error error;
    if (job->halted)
        return false;
    if (journal_lock(job->journal, run_lock_name(job->plan->id).text, &error))
        return job_catch_up(job);
    if (error.status == STATUS_REFUSED)
        job_halt(job, error.status, "this plan is already running; `kmedic resume` follows it");
    else
        job_halt(job, error.status, "%s; with no journal there is no change", error.message);
    return false;
}

bool throttles_need_revert(JournalState *journalled, const char *plan_id, const Snapshot *snapshot)
{
    const char *value;
    FOR_EACH (const PendingRevert, revert, journal_state_past(journalled)->reverts)
        if (text_equal(revert->plan, plan_id) && throttle_is_key(revert->scope, revert->key) &&
            (!snapshot ||
             configs_read(snapshot, revert->scope, revert->name, revert->key, &value) != CONFIG_STATE_DOWN))
            return true;
    return false;
}

/* Two plans that each set throttles would each revert the other's. */
static void claim_throttles(Job *job)
{
    Error error;
    bool locked = journal_lock(job->journal, MOVES_LOCK, &error);
    if (!locked && error.status != STATUS_REFUSED)
        job_halt(job, error.status, "%s", error.message);
    else if (!locked)
        job_halt(job, STATUS_REFUSED, "another plan is moving replicas; `kmedic resume` follows that plan");

    for (size_t i = 0; !job->run->record->touched && i < history_count(job->history); i++) {
        const Run *other = history_at(job->history, i);
        if (other != job->run && other->state == RUN_INTERRUPTED && plan_owns_throttles(other->plan) &&
            throttles_need_revert(job->journalled, other->plan->id, NULL))
            job_halt(job, STATUS_REFUSED,
                     "plan %s was interrupted with its throttles set; run `kmedic resume` first",
                     other->plan->id);
    }
}

static bool has_rows_in_flight(const Job *job)
{
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->record->made && !task->record->closed &&
            (task->active || task->judgement.next == NEXT_WATCH || task->judgement.change == CHANGE_CANCEL))
            return true;
    return false;
}

/* Returns whether nothing is left to revert, except on brokers that are down. */
static bool clean_up(Job *job)
{
    if (!throttles_need_revert(job->journalled, job->plan->id, NULL))
        return true;
    /* Reassignments that go on without their runner stay throttled. */
    if (job_interrupted() || job->blind_since || job->configs_in_doubt || has_rows_in_flight(job))
        return false;

    /* A halt is no reason to leave throttles behind. If it was the journal's, it will come again. */
    bool was_halted = job->halted;
    Error first = job->why, error;
    job->halted = false;
    bool reverted = job->plan->action->executor->revert_throttles(job, &error);
    job->halted |= was_halted;
    if (was_halted)
        job->why = first;
    else if (!reverted)
        error_set(&job->why, STATUS_FAILED, "the throttles are not all reverted: %s", error.message);

    if (reverted && job->rate_left)
        job_notice(job, LEVEL_INFO,
                   "the throttles are reverted, except for a rate that somebody else has set or is using%s",
                   throttles_need_revert(job->journalled, job->plan->id, NULL)
                       ? "; `kmedic resume` removes what is left later"
                       : "");
    else if (reverted && throttles_need_revert(job->journalled, job->plan->id, NULL))
        job_notice(
            job, LEVEL_WARNING,
            "a broker that is down still has this plan's throttle; run `kmedic resume` when it is back");
    else if (reverted)
        job_notice(job, LEVEL_INFO, "the throttles are as they were found");
    return reverted;
}

/* What the plan's own work comes to, the throttles aside. */
static Outcome work(Job *job)
{
    const Executor *executor = job->plan->action->executor;
    if (!job->halted)
        configs_await(job, NULL);
    if (executor->carry_out)
        return executor->carry_out(job);

    run_loop(job);
    if (!job->halted && executor->conclude)
        executor->conclude(job);
    return job->halted && job->plan->rows.count == 0 ? OUTCOME_UNCHANGED : run_record_outcome(job->run);
}

static Outcome outcome_of(const Job *job, Outcome rows, bool clean)
{
    if (job->configs_in_doubt)
        return OUTCOME_UNKNOWN;
    if (rows == OUTCOME_UNKNOWN || clean)
        return rows;
    return rows == OUTCOME_UNCHANGED && !run_record_made_configs(job->run->record) ? OUTCOME_UNCHANGED
                                                                                   : OUTCOME_PARTIAL;
}

static bool has_open_rows(const Job *job)
{
    for (size_t i = 0; i < job->plan->rows.count; i++)
        if (!job->run->record->rows[i].closed)
            return true;
    return false;
}

static const char *first_detail(Job *job)
{
    FOR_EACH (const RowResult, row, job->run->result.rows)
        if (row->outcome != OUTCOME_DONE && row->detail)
            return arena_printf(&job->scratch, "%s-%d: %s", row->topic, row->partition, row->detail);
    return "not every partition was reached";
}

static const char *describe_end(Job *job, Outcome outcome, bool open)
{
    if (outcome == OUTCOME_DONE)
        return arena_printf(&job->scratch, "done and verified: %s", job->plan->summary);

    const char *why = job->why.status ? job->why.message : first_detail(job);
    if (outcome == OUTCOME_UNCHANGED)
        return arena_printf(&job->scratch, "nothing was changed: %s%s", why,
                            open ? arena_printf(&job->scratch, "; `kmedic resume` tries it again, until %s",
                                                fmt_time(job->run->confirmed_at + CONFIRMATION_LIFE).text)
                                 : "");

    const char *state = outcome == OUTCOME_PARTIAL ? "partly applied" : "outcome unknown";
    const char *hint = open ? "; `kmedic resume` carries on from here" : "";
    if (job->plan->rows.count == 0)
        return arena_printf(&job->scratch, "%s: %s%s", state, why, hint);
    int64_t done = 0;
    FOR_EACH (const RowResult, row, job->run->result.rows)
        done += row->outcome == OUTCOME_DONE;
    return arena_printf(&job->scratch, "%s, with %s of %s done: %s%s", state, fmt_count(done).text,
                        fmt_counted((int64_t)job->plan->rows.count, "partition").text, why, hint);
}

RunResult finish_copy_result(Arena *arena, const RunResult *result)
{
    RunResult copy = {.plan = arena_strdup(arena, result->plan),
                      .outcome = result->outcome,
                      .text = arena_strdup(arena, result->text)};
    FOR_EACH (const RowResult, row, result->rows)
        LIST_ADD(arena, copy.rows,
                 (RowResult){arena_strdup(arena, row->topic), row->partition, row->outcome,
                             arena_strdup(arena, row->detail)});
    return copy;
}

Status finish_status(Outcome outcome, Status otherwise)
{
    switch (outcome) {
    case OUTCOME_DONE:
        return STATUS_DONE;
    case OUTCOME_PARTIAL:
        return STATUS_PARTIAL;
    case OUTCOME_UNKNOWN:
        return STATUS_UNKNOWN;
    default:
        return otherwise ? otherwise : STATUS_FAILED;
    }
}

bool finish_run(Job *job, Arena *arena, RunResult *result, Error *error)
{
    bool owns_throttles = plan_owns_throttles(job->plan);
    if (owns_throttles && !job->halted)
        claim_throttles(job);
    bool began = !job->halted;
    Outcome worked = work(job);
    bool clean = !owns_throttles ||
                 (began ? clean_up(job) : !throttles_need_revert(job->journalled, job->plan->id, NULL));

    Outcome outcome = outcome_of(job, worked, clean);
    bool refused = outcome == OUTCOME_UNCHANGED && clean && job->why.status == STATUS_REFUSED;
    bool open = !refused && (!clean || job->configs_in_doubt || has_open_rows(job) || job->configs_left);
    *result = finish_copy_result(arena, &job->run->result);
    result->outcome = outcome;
    result->text = arena_strdup(arena, describe_end(job, outcome, open));
    Status status = finish_status(outcome, job->why.status);

    /* The caller shows the result, so the listener is not told. Should this entry fail, `resume` finds
     * nothing left to do, and writes it. */
    JsonWriter json;
    job->listener.say = NULL;
    job_begin(job, &json, ENTRY_FINISHED, outcome == OUTCOME_DONE ? LEVEL_GOOD : LEVEL_CRITICAL,
              result->text);
    json_put_string(&json, "outcome", outcome_name(outcome));
    json_put_bool(&json, "open", open);
    job_record(job, &json);
    return outcome == OUTCOME_DONE || FAIL(error, status, "%s", result->text);
}

bool finish_reverts(Job *job, Error *error)
{
    claim_throttles(job);
    if (!job->halted)
        configs_await(job, NULL);
    if (!job->halted && clean_up(job))
        return true;
    return FAIL(error, job->configs_in_doubt ? STATUS_UNKNOWN : job->why.status, "plan %s: %s", job->plan->id,
                job->why.message);
}
