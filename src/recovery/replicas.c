/* The steps from a cluster whose partitions all have a leader to a healthy one. While earlier steps remain,
 * these are forecast as if every broker that is not lost were back. */
#include "recovery/restoration.h"

#include "model/min_isr.h"

static bool is_dead(const Outage *outage, const Partition *partition, int32_t broker)
{
    return snapshot_lists(outage->snapshot, broker) ? replica_has_failed(outage, partition, broker)
                                                    : ids_contain(outage->answers.lost, broker);
}

bool restoration_names_cordoned(const Restoration *work, const Partition *partition)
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
    if (dead.count > 0 && restoration_names_cordoned(work, partition))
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
    reverts_lower_min_isr(work, work->lowered_to, "Too few brokers are left for acks=all writes.");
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
            "Replicas of %s are behind. `kmedic replicas` shows how long each needs, or why it is stuck.",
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
        reverts_add_factors(&work);
    add_waits(&work);
    reverts_add_min_isr(outage);
    if (work.out_of_place && (steps_have_begun(outage) || !dead_remain)) {
        RecoveryStep step = step_to_plan(outage, "elect-preferred", "Restore the preferred leaders");
        step.why = "Otherwise the brokers that stayed up keep more than their share of the load.";
        step_add(outage, step, true);
    }
    add_obstacles(&work);
    groups_add_waits(outage);
}
