/* What people have done in the runbooks: skips, ticks and answers, together called marks. They are kept in
 * the journal, so they survive a restart and reach every console on the same state folder.
 *
 * A mark belongs to one incident, as journal/incidents.h divides them. It lapses sooner when a broker is lost
 * that was not lost when it was made, or has been back since; when the runbook's findings return after they
 * had gone; or when its runbook has had no mark for 12 hours.
 *
 * An ENTRY_RUNBOOK has: text, runbook, event ("skip", "tick", "answer", "reopen", "calm"), troubled, lost,
 * and where they apply step, reason and answer. The Marks belong to one thread. */
#pragma once

#include "runbook/view.h"

typedef struct Marks Marks;

/* Reads what the journal holds. With a NULL folder or cluster id, marks are kept in memory only. */
Marks *progress_open(const char *state_dir, const char *cluster_id);
/* NULL is fine. */
void progress_close(Marks *progress);
/* Catches up with other consoles, cheaply. True if something changed, so that views are out of date. */
bool progress_refresh(Marks *progress);
/* Whether the journal has an incident that is open at that time. */
bool progress_in_incident(const Marks *progress, int64_t now);
/* A console calls this with each new view, so that the end of an incident is on record. */
void progress_follow(Marks *progress, const RunbookView *view);

/* `step` is an index into the view's steps; evaluate again afterwards. These fail with
 * - STATUS_BAD_INPUT if the step does not allow it, or the reason is blank: nothing changed;
 * - STATUS_PARTIAL if the journal could not be written: the mark holds, in this process only. */
bool progress_skip(Marks *progress, const RunbookView *view, size_t step, const char *reason, Error *error);
bool progress_tick(Marks *progress, const RunbookView *view, size_t step, Error *error);
bool progress_answer(Marks *progress, const RunbookView *view, size_t step, size_t answer, Error *error);
bool progress_reopen(Marks *progress, const RunbookView *view, size_t step, Error *error);
