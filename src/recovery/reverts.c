/* The steps that lower min ISR for want of replicas, and those that give a topic its replication factor and
 * its min ISR back. */
#include "recovery/restoration.h"

#include "base/parse.h"
#include "model/min_isr.h"
#include "model/replication.h"

enum {
    MOST_TOPICS = 400, /* in one argument, at 249 bytes each */
};

static const char *topic_list(const Outage *outage, StringList *topics)
{
    Buf text = {0};
    topics->count = MIN_OF(topics->count, (size_t)MOST_TOPICS);
    FOR_EACH (const char *, topic, *topics)
        buf_printf(&text, "%s%s", text.length ? "/" : "", *topic);
    return buf_finish(&text, outage->arena);
}

/* Takes the topics that have the same number as the first with one, and clears theirs. 0 if there is none. */
static int32_t take_topics(const Outage *outage, int32_t *numbers, StringList *topics)
{
    int32_t taken = 0;
    *topics = (StringList){0};
    for (size_t i = 0; i < outage->snapshot->topics.count; i++) {
        taken = taken ? taken : numbers[i];
        if (taken == 0 || numbers[i] != taken)
            continue;
        LIST_ADD(outage->arena, *topics, outage->snapshot->topics.items[i].name);
        numbers[i] = 0;
    }
    return taken;
}

static int32_t fewest_replicas(const Snapshot *snapshot, const Topic *topic)
{
    int32_t fewest = INT32_MAX;
    for (size_t i = topic->first; i < topic->first + topic->count; i++)
        fewest = MIN_OF(fewest, (int32_t)partition_wanted_isr(&snapshot->partitions.items[i]));
    return fewest;
}

void reverts_lower_min_isr(Restoration *work, int32_t *replicas, const char *reason)
{
    Outage *outage = work->outage;
    const Snapshot *snapshot = outage->snapshot;
    for (size_t i = 0; i < snapshot->topics.count; i++) {
        const Topic *topic = &snapshot->topics.items[i];
        bool lowers = replicas[i] > 0 && replicas[i] < topic->min_isr && topic->configs_known;
        replicas[i] = lowers ? MIN_OF(replicas[i], fewest_replicas(snapshot, topic)) : 0;
    }
    StringList topics;
    for (int32_t value; (value = take_topics(outage, replicas, &topics)) > 0;) {
        const char *list = topic_list(outage, &topics);
        RecoveryStep step = step_to_plan(
            outage, "set-min-isr",
            PHRASE(outage, "Lower min ISR of %s to %d", words_which(outage->arena, "topic", &topics), value));
        step_add_argument(outage, &step, "--only", list);
        step_add_argument(outage, &step, "--value", PHRASE(outage, "%d", value));
        step.why = PHRASE(outage, "%s A write is then acknowledged by %s, until a later step reverts this.",
                          reason, fmt_counted(value, "replica").text);
        step_add(outage, step, work->forecast);
    }
}

/* By topic: the replication factor that it had before a plan lowered it; or 0. */
static int32_t *earlier_factors(const Outage *outage)
{
    const Snapshot *snapshot = outage->snapshot;
    int32_t *factors = ARENA_ARRAY(outage->arena, int32_t, snapshot->topics.count);
    FOR_EACH (const PendingRevert, revert, snapshot->past.reverts) {
        const Topic *topic = snapshot_topic(snapshot, revert->name);
        int64_t earlier;
        if (topic && replication_needs_revert(snapshot, revert) &&
            parse_int(revert->earlier, 1, INT32_MAX, &earlier))
            factors[topic - snapshot->topics.items] =
                MAX_OF(factors[topic - snapshot->topics.items], (int32_t)earlier);
    }
    return factors;
}

/* Whether a plan could give one of its partitions more replicas now. The others join the waits. */
static bool can_grow(Restoration *work, const Topic *topic, int32_t factor)
{
    bool any = false;
    for (size_t i = topic->first; i < topic->first + topic->count; i++) {
        const Partition *partition = &work->outage->snapshot->partitions.items[i];
        if ((int32_t)partition_wanted_isr(partition) >= factor)
            continue;
        if (partition_is_reassigning(partition))
            LIST_ADD(work->outage->arena, work->moving, partition);
        else if (restoration_names_cordoned(work, partition))
            LIST_ADD(work->outage->arena, work->cordoned, partition);
        else
            any = true;
    }
    return any;
}

void reverts_add_factors(Restoration *work)
{
    Outage *outage = work->outage;
    const Snapshot *snapshot = outage->snapshot;
    int32_t *factors = earlier_factors(outage),
            *fewest = ARENA_ARRAY(outage->arena, int32_t, snapshot->topics.count);
    /* Until it restarts, a broker takes no new replica of a partition that was in its failed directory. */
    size_t receivers = outage->has_failed_dir ? 0 : work->receivers.count;
    StringList topics = {0};
    for (size_t i = 0; i < snapshot->topics.count; i++) {
        const Topic *topic = &snapshot->topics.items[i];
        if ((size_t)factors[i] > receivers)
            LIST_ADD(outage->arena, topics, topic->name);
        if (factors[i] == 0 || (size_t)factors[i] > receivers || !can_grow(work, topic, factors[i]))
            factors[i] = 0;
        else
            fewest[i] = fewest_replicas(snapshot, topic);
    }
    if (topics.count > 0)
        outage->recovery.remark = PHRASE(
            outage, "The replication factor of %s stays lowered until %s: ask for the steps again then.",
            words_which(outage->arena, "topic", &topics),
            outage->has_failed_dir ? "the failed log directory is replaced" : "there are more brokers");

    size_t before = outage->recovery.steps.count;
    reverts_lower_min_isr(work, fewest, "A new replica would stop acks=all writes until it is in sync.");
    work->forecast |= outage->recovery.steps.count > before;
    for (int32_t factor; (factor = take_topics(outage, factors, &topics)) > 0;) {
        const char *list = topic_list(outage, &topics);
        RecoveryStep step = step_to_plan(outage, "set-replication",
                                         PHRASE(outage, "Give %s %d replicas again",
                                                words_which(outage->arena, "topic", &topics), factor));
        step_add_argument(outage, &step, "--only", list);
        step_add_argument(outage, &step, "--factor", PHRASE(outage, "%d", factor));
        step.why = "An earlier plan lowered the replication factor, and there are enough brokers now.";
        step_add(outage, step, work->forecast);
    }
}

/* Whether its revert would refuse no write, and no later plan has changed the value again. */
static bool min_isr_can_return(const Snapshot *snapshot, const PendingRevert *revert)
{
    const Topic *topic = snapshot_topic(snapshot, revert->name);
    int32_t earlier = min_isr_when_set_to(snapshot, revert->earlier);
    if (!topic || !topic->configs_known || revert->in_use || earlier == UNKNOWN ||
        topic->min_isr != min_isr_when_set_to(snapshot, revert->value))
        return false;
    for (size_t i = topic->first; i < topic->first + topic->count; i++)
        if ((int32_t)partition_in_sync(snapshot, &snapshot->partitions.items[i]) < earlier)
            return false;
    return true;
}

void reverts_add_min_isr(Outage *outage)
{
    const Snapshot *snapshot = outage->snapshot;
    StringList ready = {0}, held = {0};
    FOR_EACH (const PendingRevert, revert, snapshot->past.reverts) {
        if (!min_isr_needs_revert(snapshot, revert))
            continue;
        StringList *plans = min_isr_can_return(snapshot, revert) ? &ready : &held;
        if (!strings_contain(plans, revert->plan))
            LIST_ADD(outage->arena, *plans, revert->plan);
    }
    FOR_EACH (const char *, plan, ready) {
        if (strings_contain(&held, *plan))
            continue;
        RecoveryStep step = step_to_plan(outage, "undo", "Raise min ISR again");
        step_add_argument(outage, &step, "--id", *plan);
        step.why = PHRASE(outage, "Plan %s lowered it, and enough replicas are in sync now.", *plan);
        step_add(outage, step, true);
    }
    if (held.count > 0)
        remark_add(outage, "A lowered min ISR stays until enough replicas are in sync.");
}
