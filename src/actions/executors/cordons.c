#include "actions/executors/cordons.h"

#include <string.h>

static bool is_due(const Job *job)
{
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->active && task->record->delivery == DELIVERY_DOUBTFUL &&
            task->record->at >= job->cordons_at)
            return true;
    return job->cordons_at == 0;
}

void cordons_refresh(Job *job)
{
    if (!is_due(job))
        return;
    job->cordons_at = clock_wall();
    Snapshot *snapshot = collector_scan(
        job->collector, (Scope){.parts = PART_BIT(PART_LOG_DIRS), .topics = &(StringList){0}}, NULL);
    if (!snapshot)
        return;
    IdList cordoned = {0};
    FOR_EACH (const Broker, broker, snapshot->brokers)
        if (broker_is_cordoned(broker))
            cordoned = ids_with(&job->scratch, cordoned, broker->id);
    snapshot_release(snapshot);
    if (ids_equal(cordoned, job->cordoned))
        return;

    /* The lists that are sent from now on differ from those that Kafka rejected. */
    job->cordoned = ids_copy(&job->arena, cordoned);
    FOR_EACH (RowTask, task, job->tasks)
        memset(task->tries, 0, sizeof task->tries);
}
