/* The steps of setting a stopped group's commits. */
#include "actions/run/cuts.h"
#include "base/text.h"
#include "model/survivors.h"

static void gather(Job *job)
{
    PartitionList partitions = {0};
    FOR_EACH (const Task, task, job->tasks)
        if (task->partition)
            LIST_ADD(&job->scratch, partitions, task->partition);
    const char *name = job->plan->group;
    if (partitions.count)
        observer_read_groups(job->observer, job->snapshot, &partitions,
                             &(StringList){.items = &name, .count = 1});

    const Group *group = snapshot_group(job->snapshot, name);
    FOR_EACH (Task, task, job->tasks) {
        const Commit *commit = group ? group_commit(group, task->row->topic, task->row->partition) : NULL;
        task->commit = commit ? commit->offset : UNKNOWN;
    }
}

static Verdict judge(Job *job, const Task *task)
{
    const PlanRow *row = task->row;
    const Group *group = snapshot_group(job->snapshot, job->plan->group);
    const char *trouble = group ? group->error : job->snapshot->parts[PART_GROUPS].error;
    Outcome unread = task->memory->made ? OUTCOME_UNKNOWN : OUTCOME_UNCHANGED;

    if (task->commit == row->offset)
        return (Verdict){.next = NEXT_END, .outcome = OUTCOME_DONE};
    if (!group || task->commit == UNKNOWN)
        return verdict_of(job, NEXT_BLOCKED, unread, "the group's commit cannot be read: %s",
                          trouble ? trouble : "it has none");
    if (task->commit != row->committed)
        return verdict_of(job, NEXT_STALE, unread, "the group's commit was %s and is now %s",
                          fmt_count(row->committed).text, fmt_count(task->commit).text);
    /* Kafka refuses a group with members too, so one whose state is not known may be tried. */
    if (group_is_running(group))
        return verdict_of(job, NEXT_BLOCKED, OUTCOME_UNCHANGED,
                          "the group is running (%s): stop its consumers first", group->state);
    return verdict_send(OUTCOME_UNCHANGED, REQUEST_COMMIT, (IdList){0});
}

static bool was_set(const Job *job, const Cut *cut)
{
    FOR_EACH (const RowResult, row, job->run->result.rows)
        if (row->partition == cut->partition && text_equal(row->topic, cut->topic))
            return row->outcome == OUTCOME_DONE;
    return false;
}

/* Notes on each cut that the group no longer lies past it; or, after an undo, that it does again. */
static void conclude(Job *job)
{
    const char *group = job->plan->group;
    CutRecords cuts = cuts_read(job);
    FOR_EACH (CutRecord, record, cuts) {
        if (job->halted || !was_set(job, &record->cut))
            continue;
        StringList rewound = {0};
        FOR_EACH (const char *, other, record->rewound)
            if (!text_equal(*other, group))
                LIST_ADD(&job->scratch, rewound, *other);
        if (!job->plan->undoes)
            LIST_ADD(&job->scratch, rewound, group);
        record->rewound = rewound;
        cuts_write(job, record, NULL);
    }
}

const Steps commit_steps = {
    .gather = gather,
    .judge = judge,
    .conclude = conclude,
};
