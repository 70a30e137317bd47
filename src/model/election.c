#include "model/election.h"

static Pick elect(Arena *arena, const PartitionState *state)
{
    Transition next = controller_step(arena, state, (ControllerEvent){.kind = EVENT_ELECT_UNCLEAN});
    return (Pick){.broker = next.state.leader, .rule = next.rule};
}

/* Whether this release would end the partition's reassignment at any change, and so has not let it run. */
static bool ends_reassignment(Arena *arena, const PartitionState *state)
{
    ControllerEvent any_change = {.kind = EVENT_UNFENCE, .broker = NO_NODE};
    return controller_step(arena, state, any_change).state.replicas.count < state->replicas.count;
}

/* Saved text may not show whether a broker runs, and nothing is to rest on one that might. */
static ObservedState observe(Arena *arena, const Snapshot *snapshot, const Partition *partition)
{
    ObservedState seen = controller_observe(arena, snapshot, partition);
    FOR_EACH_ID (broker, seen.state.replicas)
        if (!snapshot_lists(snapshot, broker))
            seen.state.fenced = ids_with(arena, seen.state.fenced, broker);
    while (seen.state.removing.count > 0 && seen.state.version > seen.oldest &&
           ends_reassignment(arena, &seen.state))
        seen.state.version--;
    return seen;
}

Pick election_pick(const Snapshot *snapshot, const Partition *partition)
{
    Arena arena = {0};
    ObservedState seen = observe(&arena, snapshot, partition);
    Pick pick = elect(&arena, &seen.state);
    arena_free(&arena);
    return pick;
}

static Pick reassign_and_elect(Arena *arena, const PartitionState *state, ControllerEvent reassign)
{
    Transition next = controller_step(arena, state, reassign);
    if (next.refused)
        return (Pick){NO_NODE, ELECTED_NOBODY};
    if (next.state.leader != NO_NODE)
        return (Pick){.broker = next.state.leader, .rule = next.rule};
    return elect(arena, &next.state);
}

Pick election_pick_after(const Snapshot *snapshot, const Partition *partition, IdList target)
{
    Arena arena = {0};
    ControllerEvent reassign = {.kind = EVENT_REASSIGN, .target = target};
    FOR_EACH_ID (broker, target)
        if (!snapshot_lists(snapshot, broker))
            reassign.target_fenced = ids_with(&arena, reassign.target_fenced, broker);

    ObservedState seen = observe(&arena, snapshot, partition);
    Pick pick = reassign_and_elect(&arena, &seen.state, reassign);
    while (pick.broker == target.ids[0] && seen.state.version > seen.oldest) {
        seen.state.version--;
        pick = reassign_and_elect(&arena, &seen.state, reassign);
    }
    arena_free(&arena);
    return pick;
}
