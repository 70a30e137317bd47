/* The controller's state of a partition, as far as a snapshot shows it. */
#include "model/controller.h"
#include "model/health.h"
#include "model/min_isr.h"

static void observe_version(const Snapshot *snapshot, ObservedState *seen)
{
    bool zookeeper = snapshot->mode == MODE_ZOOKEEPER && !snapshot->migrating;
    seen->state.keeps_elr = snapshot->eligible_enabled;
    seen->state.version = zookeeper ? CONTROLLER_ZOOKEEPER : CONTROLLER_KRAFT_4_3;
    if (snapshot->eligible_enabled)
        seen->oldest = CONTROLLER_KRAFT_4_0;
    else
        seen->oldest = snapshot_has_quorum(snapshot) ? CONTROLLER_KRAFT_3_0 : CONTROLLER_ZOOKEEPER;
    if (snapshot->migrating)
        seen->state.version = CONTROLLER_KRAFT_3_9;
    if (snapshot->mode == MODE_UNKNOWN && !snapshot->eligible_enabled)
        seen->assumed |= ASSUMED_MODE;
}

static void observe_settings(const Snapshot *snapshot, const Partition *partition, ObservedState *seen)
{
    const Topic *topic = partition_topic(snapshot, partition);
    const Partition *first = &snapshot->partitions.items[topic->first];
    int32_t min_isr = partition_min_isr(snapshot, partition);
    seen->state.min_isr = MAX_OF(min_isr, 1);
    seen->state.min_isr_cap = partition->index != 0 && first->index == 0 ? first->replica_count : 0;
    seen->state.unclean_enabled = topic_elects_uncleanly(topic);
    if (min_isr == UNKNOWN)
        seen->assumed |= ASSUMED_MIN_ISR;
    if (!topic->configs_known)
        seen->assumed |= ASSUMED_UNCLEAN;
}

static void observe_replicas(Arena *arena, const Snapshot *snapshot, const PartitionDetail *detail,
                             ObservedState *seen)
{
    PartitionState *state = &seen->state;
    FOR_EACH_ID (id, state->replicas) {
        const Broker *broker = snapshot_broker(snapshot, id);
        if (!broker || broker->state == BROKER_DOWN || broker->activity == ACTIVITY_INACTIVE)
            state->fenced = ids_with(arena, state->fenced, id);
        else if (ids_contain(detail->offline_replicas, id))
            state->failed = ids_with(arena, state->failed, id);
        else if (broker->state == BROKER_UNKNOWN)
            seen->assumed |= ASSUMED_BROKERS;
    }
}

/* The ELR is empty while the ISR has min ISR members, or all the replicas. */
static bool may_have_elr(const ObservedState *seen)
{
    const PartitionState *state = &seen->state;
    size_t needed = seen->assumed & ASSUMED_MIN_ISR ? state->replicas.count : (size_t)state->min_isr;
    return state->keeps_elr && state->isr.count < MIN_OF(needed, state->replicas.count);
}

ObservedState controller_observe(Arena *arena, const Snapshot *snapshot, const Partition *partition)
{
    const PartitionDetail *detail = partition_detail(partition);
    ObservedState seen = {
        .state = {
            .replicas = partition_replicas(partition),
            .adding = detail->adding,
            .removing = detail->removing,
            .leader = partition_is_offline(snapshot, partition) ? NO_NODE : partition->leader,
            .isr = partition_isr(partition),
            .elr = detail->eligible,
            .last_leader = detail->last_leader.count == 1 ? detail->last_leader.ids[0] : NO_NODE,
        }};
    observe_version(snapshot, &seen);
    observe_settings(snapshot, partition, &seen);
    observe_replicas(arena, snapshot, detail, &seen);
    if (!detail->eligible_known && may_have_elr(&seen))
        seen.assumed |= ASSUMED_ELR;
    if (!snapshot_knows(snapshot, PART_REASSIGNMENTS) && !partition_is_reassigning(partition))
        seen.assumed |= ASSUMED_REASSIGNMENT;
    if (snapshot->frozen || snapshot->zookeeper_down)
        seen.assumed |= ASSUMED_CURRENT;
    return seen;
}
