#include "actions/runner/loop.h"

#include "actions/runner/changes.h"

enum {
    BRISK_ROUND = 50,    /* milliseconds, after a request */
    SLOW_ROUND = 500,    /* while Kafka is at work, and nothing has changed for a while */
    RETRY_GAP = 1000,    /* after a refusal */
    DISAGREEMENT = 3000, /* how long brokers and controller may differ before the difference is believed */
};

static void add_tasks(Job *job)
{
    LIST_RESERVE(&job->arena, job->tasks, job->plan->rows.count);
    for (size_t i = 0; i < job->plan->rows.count; i++) {
        const RowRecord *record = &job->run->record->rows[i];
        LIST_ADD(&job->arena, job->tasks,
                 (RowTask){.index = i,
                           .row = &job->plan->rows.items[i],
                           .record = record,
                           .commit = UNKNOWN,
                           .bytes_left = job->plan->rows.items[i].bytes,
                           .active = !record->closed});
    }
}

static StringList active_topics(Job *job)
{
    StringList topics = {0};
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->active)
            LIST_ADD(&job->scratch, topics, task->row->topic);
    strings_sort_distinct(&topics);
    return topics;
}

static bool scan(Job *job, const StringList *topics)
{
    const Executor *executor = job->plan->action->executor;
    Snapshot *snapshot = job_scan(job, executor->parts, topics);
    if (!snapshot)
        return false;
    snapshot_release(job->snapshot);
    job->snapshot = snapshot;

    FOR_EACH (RowTask, task, job->tasks) {
        const Partition *found =
            task->active ? snapshot_partition(snapshot, task->row->topic, task->row->partition) : NULL;
        bool same_topic = found && !uuid_conflict(partition_topic(snapshot, found)->id, task->row->topic_id);
        task->partition = same_topic ? found : NULL;
    }
    if (executor->gather)
        executor->gather(job);
    return true;
}

/* Judging */

/* Nothing may follow a request until its effect is seen, or it can no longer have one. */
static bool is_in_doubt(const Job *job, RowTask *task)
{
    const RowRecord *record = task->record;
    if (record->last == CHANGE_NONE || record->delivery == DELIVERY_REFUSED || !task->partition)
        return false;
    const ChangeInfo *change = &change_table[record->last];
    task->effect_seen |= change->shows && change->shows(task);
    return !task->effect_seen && clock_wall() < record->at + doubt_window(job, record->delivery);
}

static Judgement judge(Job *job, RowTask *task)
{
    task->in_doubt = is_in_doubt(job, task);
    if (task->in_doubt)
        return judged(job, NEXT_WATCH, OUTCOME_UNKNOWN,
                      "a request was sent, and its effect has not been seen");
    bool unlisted = !snapshot_topic(job->snapshot, task->row->topic);
    if (unlisted && job->snapshot->gaps.count > 0)
        return judged(job, NEXT_BLOCKED, task->record->made ? OUTCOME_UNKNOWN : OUTCOME_UNCHANGED,
                      "it is missing from the metadata: %s", job->snapshot->gaps.items[0]);
    if (!task->partition) {
        bool recreated = snapshot_partition(job->snapshot, task->row->topic, task->row->partition);
        return judged(job, NEXT_STALE, task_so_far(task), "%s",
                      recreated ? "its topic was deleted and created again" : "it no longer exists");
    }
    Judgement judgement = job->plan->action->executor->judge(job, task);
    const char *stopped_by = job->run->record->stopped_by;
    if (stopped_by && !task->record->made && judgement.next != NEXT_END && judgement.next != NEXT_STALE)
        return judged(job, NEXT_END, OUTCOME_UNCHANGED, "%s stopped the plan before its turn", stopped_by);
    return judgement;
}

static void judge_all(Job *job)
{
    int64_t now = job->judged_at = clock_monotonic();
    FOR_EACH (RowTask, task, job->tasks) {
        if (!task->active)
            continue;
        Judgement judgement = judge(job, task);
        if (judgement.next != task->judgement.next || !task->since)
            task->since = now;
        if (task->judgement.next == NEXT_WATCH && judgement.next != NEXT_WATCH)
            job->changed_at = now;
        task->judgement = judgement;
    }
}

/* Until something has changed, one stale partition refuses the whole plan. */
static void refuse_if_stale(Job *job)
{
    RowTasks stale = {0};
    FOR_EACH (RowTask, task, job->tasks)
        if (task->active && (task->judgement.next == NEXT_STALE || task->judgement.next == NEXT_BLOCKED))
            LIST_ADD(&job->scratch, stale, task);
    if (job->run->record->touched || stale.count == 0)
        return;

    const RowTask *first = stale.items[0];
    const char *others =
        stale.count > 1 ? arena_printf(&job->scratch, " (and %zu more differ)", stale.count - 1) : "";
    job_halt(job, STATUS_REFUSED, "the plan is stale: %s: %s%s; draft it again", task_name(job, first),
             first->judgement.detail, others);
}

/* Settling */

typedef enum Fate {
    FATE_GO_ON,
    FATE_CLOSE,
    FATE_LEAVE, /* for `resume` */
} Fate;

/* A second try at an untouched partition is the last, so that no plan stays open for ever. */
static Fate give_up(const Job *job, const RowTask *task)
{
    return job->resuming && task->judgement.outcome == OUTCOME_UNCHANGED ? FATE_CLOSE : FATE_LEAVE;
}

static Fate fate_of_request(Job *job, RowTask *task)
{
    const RowRecord *record = task->record;
    Judgement *judgement = &task->judgement;
    unsigned tries = task->tries[judgement->change];
    bool hopeless = tries > 0 && record->last == judgement->change && record->hopeless;
    if (!hopeless && tries < MOST_TRIES)
        return FATE_GO_ON;

    if (delivery_took_effect(record->delivery)) {
        judgement->outcome = OUTCOME_UNKNOWN;
        judgement->detail = record->delivery == DELIVERY_ACCEPTED
                                ? "Kafka accepted the request, but its effect does not show"
                                : "Kafka says that the request is not needed, but its effect does not show";
    } else {
        judgement->detail = record->refusal ? record->refusal : "the request had no effect";
    }
    if (!job->why.status)
        error_set(&job->why, STATUS_FAILED, "%s: %s", task_name(job, task), judgement->detail);
    return hopeless ? give_up(job, task) : FATE_LEAVE;
}

static Fate fate_of(Job *job, RowTask *task)
{
    int64_t lasted = clock_monotonic() - task->since;
    switch (task->judgement.next) {
    case NEXT_END:
        return FATE_CLOSE;
    case NEXT_STALE:
        return !task->record->made || lasted >= DISAGREEMENT ? FATE_CLOSE : FATE_GO_ON;
    case NEXT_BLOCKED:
        return lasted >= blocked_patience(job) ? give_up(job, task) : FATE_GO_ON;
    case NEXT_LEAVE:
        return give_up(job, task);
    case NEXT_SEND:
        return fate_of_request(job, task);
    default:
        return FATE_GO_ON;
    }
}

static void record_settled(Job *job, const RowTasks *tasks, bool open)
{
    if (tasks->count == 0)
        return;
    RowTasks short_of_done = {0};
    FOR_EACH (RowTask *, task, *tasks)
        if ((*task)->judgement.outcome != OUTCOME_DONE)
            LIST_ADD(&job->scratch, short_of_done, *task);

    const char *text = NULL;
    if (short_of_done.count && !job->halted) {
        const RowTask *first = short_of_done.items[0];
        const char *why =
            arena_printf(&job->scratch, "%s: %s", task_name(job, first), first->judgement.detail);
        text = arena_printf(&job->scratch, "%s not done; %s",
                            fmt_counted((int64_t)short_of_done.count, "partition").text, why);
        if (!job->why.status)
            error_set(&job->why, STATUS_REFUSED, "%s", why);
    }

    JsonWriter json;
    job_begin(job, &json, ENTRY_SETTLED, LEVEL_WARNING, text);
    json_begin_array(&json, "rows");
    FOR_EACH (RowTask *, settled, *tasks) {
        RowTask *task = *settled;
        task->active = false;
        json_begin_object(&json, NULL);
        json_put_int(&json, "row", (int64_t)task->index);
        json_put_string(&json, "outcome", outcome_name(task->judgement.outcome));
        if (task->judgement.detail)
            json_put_string(&json, "detail", task->judgement.detail);
        if (open)
            json_put_bool(&json, "open", true);
        json_end_object(&json);
    }
    json_end_array(&json);
    job_record(job, &json);
}

static void settle(Job *job)
{
    RowTasks closed = {0}, left = {0};
    FOR_EACH (RowTask, task, job->tasks) {
        Fate fate = task->active ? fate_of(job, task) : FATE_GO_ON;
        if (fate == FATE_CLOSE)
            LIST_ADD(&job->scratch, closed, task);
        else if (fate == FATE_LEAVE)
            LIST_ADD(&job->scratch, left, task);
    }
    record_settled(job, &closed, false);
    record_settled(job, &left, true);
}

/* After a halt, the last snapshot still tells how far the partitions had got. */
static void leave_as_last_seen(Job *job)
{
    RowTasks seen = {0};
    FOR_EACH (RowTask, task, job->tasks)
        if (task->active && task->record->made && !task->in_doubt && task->judgement.outcome != OUTCOME_DONE)
            LIST_ADD(&job->scratch, seen, task);
    record_settled(job, &seen, true);
}

/* Sending */

static RowTasks batch_of(Job *job, ChangeKind kind)
{
    int64_t now = clock_wall();
    RowTasks batch = {0};
    FOR_EACH (RowTask, task, job->tasks) {
        bool due = task->active && task->judgement.next == NEXT_SEND && task->judgement.change == kind;
        bool too_soon =
            task->tries[kind] > 0 && now < task->record->at + RETRY_GAP && now >= task->record->at;
        if (due && !too_soon && batch.count < LARGEST_BATCH)
            LIST_ADD(&job->scratch, batch, task);
    }
    return batch;
}

/* One batch a round, so that each rests on a snapshot of its own. The later changes go first, except that
 * final lists take turns with copies: a few become due in every round, and would keep the brokers idle. */
static bool send_batch(Job *job)
{
    ChangeKind kind = CHANGE_COPY;
    RowTasks batch = job->last_sent == CHANGE_ARRANGE ? batch_of(job, kind) : (RowTasks){0};
    for (ChangeKind later = CHANGE_COUNT - 1; batch.count == 0 && later > CHANGE_NONE; later--) {
        kind = later;
        batch = batch_of(job, kind);
    }
    if (batch.count == 0)
        return false;
    changes_send(job, kind, &batch);
    job->last_sent = kind;
    job->changed_at = clock_monotonic();
    return true;
}

static bool awaits_an_effect(const Job *job)
{
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->active && (task->judgement.next == NEXT_SEND ||
                             (task->in_doubt && delivery_took_effect(task->record->delivery))))
            return true;
    return false;
}

/* A small copy ends within moments, and a large one takes hours. So the rest grows with the time since the
 * last change, up to a limit that spares a cluster which is slow to read. */
static int64_t rest_while_waiting(const Job *job, int64_t scan_cost)
{
    int64_t longest = MAX_OF(SLOW_ROUND, MIN_OF(scan_cost * 4, SECONDS(5)));
    int64_t quiet = clock_monotonic() - job->changed_at;
    return MIN_OF(MAX_OF(MAX_OF(BRISK_ROUND, scan_cost), quiet / 4), longest);
}

static void explain_doubt(Job *job)
{
    FOR_EACH (const RowTask, task, job->tasks)
        if (task->active && task->in_doubt)
            job_explain_doubt(job, task->record->at, task->record->delivery);
}

/* Each round reads the journal and the cluster afresh, judges every active partition, and sends at most one
 * batch. All that was sent is in the journal, so `resume` is this same loop, started on an old journal.
 *
 * A judgement puts a partition in one of these states:
 *
 *   SEND     A change is due. It is journalled, sent, and then in doubt. After MOST_TRIES, or a refusal that
 *            a repeat cannot fix, the runner gives the partition up.
 *   QUEUED   A change is due, but Executor.attend holds it back.
 *   WATCH    Kafka is at work, or a change is in doubt: its effect has not been seen, and may still come.
 *            The executor is not asked about a partition in doubt, so no change can overtake another.
 *   BLOCKED  Something that may pass is in the way. After blocked_patience the runner gives up.
 *   LEAVE    The runner gives up at once.
 *   STALE    The partition is not as the plan found it, and is closed. If a change was made to it, the
 *            runner first allows the brokers DISAGREEMENT to catch up with the controller.
 *   END      Nothing is left to do, and the partition is closed.
 *
 * A closed partition's outcome is final. One that was given up stays open for `resume`; see give_up for the
 * exception. Until the plan has sent something, a single STALE or BLOCKED partition refuses the whole plan.
 * The loop ends when no partition is active, or when the job halts: on a signal, a failure of the journal, a
 * cluster that cannot be read, or the executor's word. */
void run_loop(Job *job)
{
    const Executor *executor = job->plan->action->executor;
    add_tasks(job);
    bool has_judged = false;
    for (int64_t rest = 0; job_pause(job, rest) && job_catch_up(job);) {
        arena_free(&job->scratch);
        has_judged = false;
        StringList topics = active_topics(job);
        if (topics.count == 0)
            return;

        int64_t began = clock_monotonic();
        rest = SLOW_ROUND;
        if (!scan(job, &topics))
            continue;
        int64_t cost = clock_monotonic() - began;

        judge_all(job);
        has_judged = true;
        refuse_if_stale(job);
        if (!job->halted && executor->attend)
            executor->attend(job);
        if (!job->halted)
            settle(job);
        if ((!job->halted && send_batch(job)) || awaits_an_effect(job))
            rest = BRISK_ROUND;
        else if (active_topics(job).count == 0)
            rest = 0;
        else
            rest = rest_while_waiting(job, cost);
        explain_doubt(job);
    }
    if (has_judged && !job->blind_since)
        leave_as_last_seen(job);
}
