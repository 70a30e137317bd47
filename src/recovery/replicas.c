/* The steps from a cluster whose partitions all have a leader to a healthy one. While earlier steps remain,
 * these are forecast as if every broker that is not lost were back. */
#include "recovery/step.h"

#include "base/parse.h"
#include "base/text.h"
#include "model/min_isr.h"
#include "model/replication.h"

enum {
    MOST_TOPICS = 400, /* in one argument, at 249 bytes each */
};

typedef struct Restoration {
    Outage *outage;
    bool forecast;
    IdList receivers;
    bool *receives; /* by place in Snapshot.brokers */
    bool any_cordoned;

    PartitionList to_cancel, stuck, moving, cordoned, behind, unreported;
    PartitionList on_lost;   /* to evacuate */
    PartitionList on_failed; /* the same, from the log directories of `failed` too */
    IdList lost, failed, followers;
    bool lacks_spares, refuses_writes, out_of_place;
    int32_t *lowered_to; /* by topic: the fewest replicas that an evacuation leaves it; or 0 */
} Restoration;

static bool is_dead(const Outage *outage, const Partition *partition, int32_t broker)
{
    return snapshot_lists(outage->snapshot, broker) ? replica_has_failed(outage, partition, broker)
                                                    : ids_contain(outage->answers.lost, broker);
}

/* Kafka refuses any list that names a cordoned broker. */
static bool keeps_cordoned(const Restoration *work, const Partition *partition)
{
    const Outage *outage = work->outage;
    return work->any_cordoned &&
           snapshot_cordoned(outage->arena, outage->snapshot, partition_replicas(partition)).count > 0;
}

/* A reassignment may not end while its target has a dead replica. */
static void sort_reassignment(Restoration *work, const Partition *partition, IdList dead, bool behind)
{
    Arena *arena = work->outage->arena;
    const PartitionDetail *detail = partition_detail(partition);
    bool copies = !ids_subset(detail->adding, partition_isr(partition));
    bool hangs = ids_common(arena, dead, detail->adding).count > 0 || (dead.count > 0 && !copies && !behind);
    PartitionList *list = &work->moving;
    if (hangs && (work->forecast || cancel_keeps_data(work->outage->snapshot, partition)))
        list = &work->to_cancel;
    else if (hangs && !behind)
        list = &work->stuck;
    if (dead.count > 0 || behind)
        LIST_ADD(arena, *list, partition);
}

static void sort_evacuation(Restoration *work, const Partition *partition, IdList dead)
{
    Outage *outage = work->outage;
    const Snapshot *snapshot = outage->snapshot;
    IdList lost = ids_common(outage->arena, dead, outage->answers.lost);
    IdList failed = ids_minus(outage->arena, dead, lost);
    /* A plan takes every replica off its brokers, so each set of failed directories has its own. */
    if (work->failed.count == 0)
        work->failed = failed;
    if (failed.count > 0 && !ids_same_set(failed, work->failed))
        return;
    PartitionList *list = failed.count > 0 ? &work->on_failed : &work->on_lost;
    LIST_ADD(outage->arena, *list, partition);
    FOR_EACH_ID (id, lost)
        work->lost = ids_with(outage->arena, work->lost, id);

    size_t spares = work->receivers.count, staying = partition->replica_count - dead.count;
    FOR_EACH_ID (id, partition_replicas(partition))
        spares -= work->receives[snapshot_broker_place(snapshot, id)];
    work->lacks_spares |= spares == 0;
    work->refuses_writes |= (int64_t)staying < partition_min_isr(snapshot, partition);
    int32_t *lowered = &work->lowered_to[partition->topic], left = (int32_t)(staying + spares);
    if (spares < dead.count && (*lowered == 0 || left < *lowered))
        *lowered = left;
}

static void sort_partition(Restoration *work, const Partition *partition)
{
    Outage *outage = work->outage;
    const PartitionDetail *detail = partition_detail(partition);
    IdList dead = {0}, followers = work->followers;
    bool behind = false, unreported = false;
    FOR_EACH_ID (id, partition_replicas(partition)) {
        if (is_dead(outage, partition, id)) {
            dead = ids_with(outage->arena, dead, id);
        } else if (!ids_contain(partition_isr(partition), id) && !ids_contain(detail->observers, id) &&
                   !ids_contain(detail->adding, id)) {
            followers = ids_with(outage->arena, followers, id);
            behind = true;
        }
    }
    FOR_EACH_ID (id, detail->offline_replicas)
        unreported |= snapshot_lists(outage->snapshot, id) && !ids_contain(dead, id);
    if (unreported && partition->leader != NO_NODE)
        LIST_ADD(outage->arena, work->unreported, partition);
    if (dead.count == partition->replica_count)
        return;
    if (partition_is_reassigning(partition)) {
        sort_reassignment(work, partition, dead, behind);
        return;
    }
    if (dead.count > 0 && keeps_cordoned(work, partition))
        LIST_ADD(outage->arena, work->cordoned, partition);
    else if (dead.count > 0)
        sort_evacuation(work, partition, dead);
    if (behind)
        LIST_ADD(outage->arena, work->behind, partition);
    work->followers = followers;

    const Broker *preferred = snapshot_broker(outage->snapshot, partition->ids[0]);
    work->out_of_place |= partition->leader != partition->ids[0] && preferred &&
                          preferred->state != BROKER_UNREACHABLE &&
                          !ids_contain(detail->observers, preferred->id);
}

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

/* Lowers the min ISR of each topic that has a number of replicas in `replicas`, and asks for more. */
static void add_lower_min_isr(Restoration *work, int32_t *replicas, const char *reason)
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

static void add_evacuation(Restoration *work, RecoveryStep step, IdList brokers, const char *why)
{
    Outage *outage = work->outage;
    step_add_ids(outage, &step, "--broker", brokers);
    if (work->lacks_spares)
        step_add_argument(outage, &step, "--lower-factor", NULL);
    step.why =
        PHRASE(outage, "%s%s%s", why, work->refuses_writes ? " Some acks=all writes fail until then." : "",
               work->lacks_spares ? " Where no broker can take a replica, it is dropped." : "");
    step_add(outage, step, work->forecast);
}

static void add_evacuations(Restoration *work)
{
    Outage *outage = work->outage;
    if (work->to_cancel.count > 0) {
        RecoveryStep step =
            step_to_plan_only(outage, "cancel-moves", "Cancel the reassignment of", work->to_cancel);
        step.why = "It cannot end while it has a dead replica.";
        step_add(outage, step, work->forecast);
        work->forecast = true;
    }
    add_lower_min_isr(work, work->lowered_to, "Too few brokers are left for acks=all writes.");
    if (work->on_failed.count > 0)
        add_evacuation(
            work, step_to_plan_only(outage, "evacuate", "Replace the failed replicas of", work->on_failed),
            ids_union(outage->arena, work->lost, work->failed),
            PHRASE(outage, "They are in a failed log directory on %s.",
                   phrase_brokers(outage, work->failed)));
    if (work->on_lost.count > 0) {
        RecoveryStep step =
            step_to_plan(outage, "evacuate",
                         PHRASE(outage, "Replace the replicas of %s", phrase_brokers(outage, work->lost)));
        step.partitions = work->on_lost;
        add_evacuation(work, step, work->lost,
                       PHRASE(outage, "New replicas of %s are copied from the leaders.",
                              phrase_partitions(outage, work->on_lost)));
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
        else if (keeps_cordoned(work, partition))
            LIST_ADD(work->outage->arena, work->cordoned, partition);
        else
            any = true;
    }
    return any;
}

static void add_factor_returns(Restoration *work)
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
    add_lower_min_isr(work, fewest, "A new replica would stop acks=all writes until it is in sync.");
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

static void add_min_isr_returns(Outage *outage)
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
        outage->recovery.remark = PHRASE(
            outage, "%s%sA lowered min ISR stays until enough replicas are in sync.",
            outage->recovery.remark ? outage->recovery.remark : "", outage->recovery.remark ? " " : "");
}

static void add_waits(const Restoration *work)
{
    Outage *outage = work->outage;
    if (work->behind.count > 0) {
        RecoveryStep step =
            step_to_wait(PHRASE(outage, "Wait until %s %s in sync", phrase_brokers(outage, work->followers),
                                one_or_many(work->followers.count, "is", "are")),
                         work->behind);
        step.brokers = ids_sorted(outage->arena, work->followers);
        step.why = PHRASE(
            outage,
            "A replica of %s is behind. `kmedic replicas` shows how long it needs, or why it is stuck.",
            phrase_partitions(outage, work->behind));
        step_add(outage, step, true);
    }
    if (work->moving.count > 0) {
        RecoveryStep step = step_to_wait(
            PHRASE(outage, "Wait for the reassignment of %s", phrase_partitions(outage, work->moving)),
            work->moving);
        step.why = "No other plan can change a partition meanwhile.";
        step_add(outage, step, true);
    }
}

static void add_obstacles(const Restoration *work)
{
    Outage *outage = work->outage;
    if (work->stuck.count > 0) {
        RecoveryStep step = step_for_person(
            PHRASE(outage, "Free the reassignment of %s", phrase_partitions(outage, work->stuck)),
            work->stuck);
        step.why = "It cannot end while it has a dead replica, and a cancel would delete the only replica in "
                   "sync. Start a broker with an empty disk under the dead one's id, and call it empty; or "
                   "replace the failed disk.";
        step_add(outage, step, true);
    }
    if (work->cordoned.count > 0) {
        RecoveryStep step = step_for_person(PHRASE(outage, "Clear cordoned.log.dirs on the brokers of %s",
                                                   phrase_partitions(outage, work->cordoned)),
                                            work->cordoned);
        step.why = "Kafka refuses any replica list that names a cordoned broker, so no replica can be added.";
        step_add(outage, step, true);
    }
}

void replicas_add(Outage *outage)
{
    const Snapshot *snapshot = outage->snapshot;
    bool forecast = steps_have_begun(outage);
    Restoration work = {.outage = outage,
                        .forecast = forecast,
                        .receivers = brokers_receiving(outage, true),
                        .receives = ARENA_ARRAY(outage->arena, bool, snapshot->brokers.count + 1),
                        .lowered_to = ARENA_ARRAY(outage->arena, int32_t, snapshot->topics.count)};
    FOR_EACH_ID (id, work.receivers)
        work.receives[snapshot_broker_place(snapshot, id)] = true;
    FOR_EACH (const Broker, broker, snapshot->brokers)
        work.any_cordoned |= broker_is_cordoned(broker);
    FOR_EACH (const Partition *, partition, outage->troubled)
        sort_partition(&work, *partition);

    if (work.unreported.count > 0 && !forecast) {
        RecoveryStep step = step_to_wait("Wait for the controller", work.unreported);
        step.why = "It has yet to learn of a broker's new disk, and lists the replicas there as offline.";
        step_add(outage, step, false);
        forecast = work.forecast = true;
    }
    /* A rewind takes a moment and an evacuation hours, so only failing writes come before it. */
    if (!work.refuses_writes)
        groups_add_rewinds(outage, forecast);
    add_evacuations(&work);
    if (work.refuses_writes)
        groups_add_rewinds(outage, forecast);
    bool dead_remain = work.on_lost.count + work.on_failed.count + work.stuck.count + work.cordoned.count > 0;
    if (!dead_remain)
        add_factor_returns(&work);
    add_waits(&work);
    add_min_isr_returns(outage);
    if (work.out_of_place && (steps_have_begun(outage) || !dead_remain)) {
        RecoveryStep step = step_to_plan(outage, "elect-preferred", "Restore the preferred leaders");
        step.why = "Otherwise the brokers that stayed up keep more than their share of the load.";
        step_add(outage, step, true);
    }
    add_obstacles(&work);
    groups_add_waits(outage);
}
