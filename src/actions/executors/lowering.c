#include "actions/executors/lowering.h"

#include "actions/runner/configs.h"
#include "base/text.h"
#include "model/replication.h"

static size_t earlier_factor(const PlanRow *row)
{
    return row->before.count - row->removing.count;
}

bool lowering_is_forced(const Plan *plan, const PlanRow *row)
{
    return row->replicas.count < earlier_factor(row) &&
           (plan->action->effect == EFFECT_DROPS_DEAD_REPLICAS || plan->action->effect == EFFECT_EMPTIES_LOG);
}

void lowering_record(Job *job, const RowTasks *starting)
{
    FOR_EACH (RowTask *, task, *starting) {
        const PlanRow *row = (*task)->row;
        if (job->halted || !lowering_is_forced(job->plan, row) ||
            configs_pending(job, row->topic, REPLICATION_KEY))
            continue;
        configs_record_pending(job, (PendingRevert){job->plan->id, SCOPE_TOPIC, row->topic, REPLICATION_KEY,
                                                    arena_printf(&job->scratch, "%zu", row->replicas.count),
                                                    arena_printf(&job->scratch, "%zu", earlier_factor(row)),
                                                    .at = UNKNOWN});
    }
}

static bool has_topic(const Plan *plan, const char *topic)
{
    FOR_EACH (const PlanRow, row, plan->rows)
        if (text_equal(row->topic, topic))
            return true;
    return false;
}

static bool lowered_nothing(const Job *job, const char *topic)
{
    for (size_t i = 0; i < job->plan->rows.count; i++) {
        const PlanRow *row = &job->plan->rows.items[i];
        if (text_equal(row->topic, topic) && lowering_is_forced(job->plan, row) &&
            job->run->result.rows.items[i].outcome != OUTCOME_UNCHANGED)
            return false;
    }
    return true;
}

void lowering_settle(Job *job)
{
    LIST(PendingRevert) reverts = {0};
    StringList topics = {0};
    FOR_EACH (const PendingRevert, revert, journal_state_past(job->journalled)->reverts) {
        if (!text_equal(revert->key, REPLICATION_KEY) || !has_topic(job->plan, revert->name))
            continue;
        LIST_ADD(&job->scratch, reverts, *revert);
        LIST_ADD(&job->scratch, topics, revert->name);
    }
    if (reverts.count == 0)
        return;
    strings_sort_distinct(&topics);
    Snapshot *snapshot = collector_scan(
        job->collector, (Scope){.parts = PART_BIT(PART_REASSIGNMENTS), .topics = &topics}, NULL);
    bool chosen = job->plan->action->effect == EFFECT_SETS_FACTOR && job->plan->skipped.count == 0 &&
                  run_record_outcome(job->run) == OUTCOME_DONE;
    FOR_EACH (const PendingRevert, revert, reverts) {
        /* The broker that answers may not have heard yet of what this very plan did. */
        bool own = text_equal(revert->plan, job->plan->id);
        bool back = own ? lowered_nothing(job, revert->name)
                        : snapshot && snapshot_knows(snapshot, PART_REASSIGNMENTS) &&
                              !replication_needs_revert(snapshot, revert);
        if (chosen || back)
            configs_record_reverted(job, *revert);
    }
    snapshot_release(snapshot);
}
