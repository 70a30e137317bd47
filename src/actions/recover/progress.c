#include "actions/recover/progress.h"

#include "base/mem.h"
#include "base/text.h"

#include <stdlib.h>

typedef struct FollowedRun {
    RecoveryRun run;
    bool ended;
    Outcome before_last_plan;
} FollowedRun;

struct RecoveryHistory {
    Arena arena;
    Journal *journal;
    LIST(FollowedRun *) runs;
    bool changed;
};

RecoveryHistory *recovery_history_open(const char *state_dir, const char *cluster_id)
{
    RecoveryHistory *history = xcalloc(1, sizeof *history);
    history->journal = journal_open(state_dir, cluster_id);
    return history;
}

void recovery_history_close(RecoveryHistory *history)
{
    if (!history)
        return;
    journal_close(history->journal);
    arena_free(&history->arena);
    free(history);
}

static FollowedRun *find(const RecoveryHistory *history, const char *review_id)
{
    FOR_EACH (FollowedRun *const, followed, history->runs)
        if (text_equal((*followed)->run.id, review_id))
            return *followed;
    return NULL;
}

const RecoveryRun *recovery_history_find(const RecoveryHistory *history, const char *review_id)
{
    const FollowedRun *followed = find(history, review_id);
    return followed ? &followed->run : NULL;
}

const RecoveryRun *recovery_history_last(const RecoveryHistory *history)
{
    const RecoveryRun *last = NULL;
    FOR_EACH (FollowedRun *const, followed, history->runs)
        if (!last || last->state != RUN_RUNNING || (*followed)->run.state == RUN_RUNNING)
            last = &(*followed)->run;
    return last;
}

static Outcome outcome_in(const Entry *entry)
{
    Outcome outcome = OUTCOME_UNCHANGED;
    while (outcome != OUTCOME_UNKNOWN &&
           !text_equal(outcome_name(outcome), json_get_string(entry->fields, "outcome")))
        outcome++;
    return outcome;
}

static FollowedRun *add_run(RecoveryHistory *history, const Entry *entry, const char *id)
{
    Arena *arena = &history->arena;
    const cJSON *review = json_get(entry->fields, "document");
    const char *summary = json_get_string(review, "summary");
    FollowedRun *followed = ARENA_NEW(arena, FollowedRun);
    followed->run = (RecoveryRun){
        .id = arena_strdup(arena, id),
        .summary = arena_strdup(arena, summary ? summary : "?"),
        .loses_data = json_get_bool(review, "loses_data"),
        .user = arena_strdup(arena, entry->user),
        .approved_by = arena_strdup(arena, json_get_string(entry->fields, "approved_by")),
        .reason = arena_strdup(arena, json_get_string(entry->fields, "reason")),
        .confirmed_at = entry->at,
        .state = RUN_RUNNING,
        .text = "",
        .planned = json_get_known(review, "planned"),
    };
    return *LIST_ADD(arena, history->runs, followed);
}

/* While a recovery has not ended, its outcome is what its plans have come to so far. */
static void note_plan_entry(RecoveryHistory *history, const Entry *entry)
{
    FOR_EACH (FollowedRun *const, each, history->runs) {
        RecoveryRun *run = &(*each)->run;
        if ((*each)->ended || run->plans.count == 0 ||
            !text_equal(run->plans.items[run->plans.count - 1], entry->plan))
            continue;
        Outcome outcome = entry->type == ENTRY_FINISHED ? outcome_in(entry) : OUTCOME_UNKNOWN;
        if (outcome == OUTCOME_UNCHANGED)
            outcome = (*each)->before_last_plan;
        run->outcome = outcome == OUTCOME_DONE ? OUTCOME_PARTIAL : outcome;
        history->changed = true;
    }
}

static void note_entry(void *context, const Entry *entry)
{
    RecoveryHistory *history = context;
    if (entry->type == ENTRY_INTENT || entry->type == ENTRY_FINISHED)
        note_plan_entry(history, entry);
    if (entry->type != ENTRY_RECOVERY && entry->type != ENTRY_CONFIRMED)
        return;
    const char *id = json_get_string(entry->fields, "review"),
               *event = json_get_string(entry->fields, "event");
    FollowedRun *followed = find(history, id);
    if (!followed && id && text_equal(event, "confirmed"))
        followed = add_run(history, entry, id);
    if (!followed)
        return;

    history->changed = true;
    RecoveryRun *run = &followed->run;
    if (entry->text)
        run->text = arena_strdup(&history->arena, entry->text);
    if (entry->type == ENTRY_CONFIRMED && entry->plan) {
        followed->before_last_plan = run->outcome;
        LIST_ADD(&history->arena, run->plans, arena_strdup(&history->arena, entry->plan));
    } else if (text_equal(event, "ended")) {
        followed->ended = true;
        run->state = RUN_FINISHED;
        run->outcome = outcome_in(entry);
    }
}

bool recovery_history_refresh(RecoveryHistory *history, bool *changed, Error *error)
{
    history->changed = false;
    bool sound = journal_read(history->journal, note_entry, history, error);
    for (size_t i = 0; sound && i < history->runs.count; i++) {
        RecoveryRun *run = &history->runs.items[i]->run;
        if (run->state != RUN_RUNNING || journal_is_locked(history->journal, run_lock_name(run->id).text))
            continue;
        /* Its process writes the last entry before it lets go of the lock. */
        sound = journal_read(history->journal, note_entry, history, error);
        if (!sound || run->state != RUN_RUNNING)
            continue;
        run->state = RUN_INTERRUPTED;
        run->text = "it was interrupted, and sends nothing more without a new confirmation";
        history->changed = true;
    }
    if (changed)
        *changed = history->changed;
    return sound;
}

const char *recovery_interruption(Arena *arena, const char *state_dir, const char *cluster_id, int64_t since)
{
    RecoveryHistory *history = recovery_history_open(state_dir, cluster_id);
    const RecoveryRun *run =
        recovery_history_refresh(history, NULL, NULL) ? recovery_history_last(history) : NULL;
    const char *text = NULL;
    if (run && run->state == RUN_INTERRUPTED && run->confirmed_at >= since)
        text = arena_printf(arena,
                            "The recovery that was confirmed at %s (%s) was interrupted after it began %s. "
                            "Any steps that kmedic recover still lists need a new confirmation.",
                            fmt_timestamp(run->confirmed_at).text, run->summary,
                            fmt_counted((int64_t)run->plans.count, "plan").text);
    recovery_history_close(history);
    return text;
}
