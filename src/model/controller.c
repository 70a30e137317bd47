#include "model/controller.h"

/* Lists. Most events leave most lists as they are, and these then take no memory. */

static IdList minus(Arena *arena, IdList list, IdList unwanted)
{
    FOR_EACH_ID (id, unwanted)
        if (ids_contain(list, id))
            return ids_minus(arena, list, unwanted);
    return list;
}

static IdList without(Arena *arena, IdList list, int32_t id)
{
    return minus(arena, list, IDS(id));
}

static IdList only(Arena *arena, int32_t id)
{
    return ids_copy(arena, IDS(id));
}

/* What the two kinds of controller share */

bool controller_can_elect(const PartitionState *state, int32_t broker)
{
    return ids_contain(state->replicas, broker) && !ids_contain(state->fenced, broker) &&
           !ids_contain(state->failed, broker) && !ids_contain(state->unreported, broker);
}

/* By the order of the replica list, whatever the order of `among`. */
static int32_t first_electable(const PartitionState *state, IdList among)
{
    FOR_EACH_ID (id, state->replicas)
        if (ids_contain(among, id) && controller_can_elect(state, id))
            return id;
    return NO_NODE;
}

static bool is_reassigning(const PartitionState *state)
{
    return state->adding.count > 0 || state->removing.count > 0;
}

static bool is_preferred(const PartitionState *state, int32_t broker)
{
    return state->replicas.count > 0 && state->replicas.ids[0] == broker;
}

static bool any_fenced(const PartitionState *state, IdList brokers)
{
    FOR_EACH_ID (id, brokers)
        if (ids_contain(state->fenced, id))
            return true;
    return false;
}

static void end_reassignment(Arena *arena, PartitionState *state)
{
    state->replicas = minus(arena, state->replicas, state->removing);
    state->isr = minus(arena, state->isr, state->removing);
    state->adding = state->removing = (IdList){0};
}

/* Notes what the event says about brokers, directories and settings. It changes nothing else. */
static void note_event(Arena *arena, PartitionState *state, const ControllerEvent *event)
{
    int32_t broker = event->broker;
    bool is_replica = ids_contain(state->replicas, broker);
    switch (event->kind) {
    case EVENT_REGISTER_NEW_DISK:
        if (is_replica && state->version >= CONTROLLER_KRAFT_3_7)
            state->unreported = ids_with(arena, state->unreported, broker);
        __attribute__((fallthrough));
    case EVENT_REGISTER_CLEAN:
    case EVENT_REGISTER_CRASHED:
        state->failed = without(arena, state->failed, broker);
        __attribute__((fallthrough));
    case EVENT_FENCE:
        if (is_replica)
            state->fenced = ids_with(arena, state->fenced, broker);
        break;
    case EVENT_UNFENCE:
        state->fenced = without(arena, state->fenced, broker);
        break;
    case EVENT_REPORT_DISK:
        state->unreported = without(arena, state->unreported, broker);
        state->failed = without(arena, state->failed, broker);
        break;
    case EVENT_FAIL_DIRECTORY:
        if (is_replica)
            state->failed = ids_with(arena, state->failed, broker);
        break;
    case EVENT_REASSIGN:
        FOR_EACH_ID (id, event->target)
            if (!ids_contain(state->replicas, id) && ids_contain(event->target_fenced, id))
                state->fenced = ids_with(arena, state->fenced, id);
        break;
    case EVENT_SET_MIN_ISR:
        state->min_isr = event->value;
        break;
    case EVENT_SET_UNCLEAN:
        state->unclean_enabled = event->value != 0;
        break;
    default:
        break;
    }
}

/* Changes the ISR as the leader asks. False if there is no leader to ask, or the controller refuses. */
static bool alter_isr(Arena *arena, PartitionState *state, const ControllerEvent *event)
{
    state->isr = event->kind == EVENT_EXPAND_ISR ? ids_with(arena, state->isr, event->broker)
                                                 : without(arena, state->isr, event->broker);
    return ids_contain(state->isr, state->leader) && ids_subset(state->isr, state->replicas) &&
           !any_fenced(state, state->isr);
}

static bool is_valid_target(IdList target)
{
    return target.count > 0 && ids_repeated(target) == NO_NODE;
}

/* KRaft. An event proposes a change to a partition, or passes it by. Every change then takes the same
 * steps, in kraft_settle, so that any of them can end a reassignment or elect a leader. */

typedef enum ElectionKind {
    ELECTION_CLEAN,
    ELECTION_PREFERRED,
    ELECTION_UNCLEAN,
} ElectionKind;

typedef struct Winner {
    int32_t leader;
    ElectionRule rule;
} Winner;

static bool kraft_unclean_enabled(const PartitionState *state)
{
    return state->unclean_enabled && state->version >= CONTROLLER_KRAFT_3_9;
}

static bool kraft_reassignment_is_done(Arena *arena, const PartitionState *state)
{
    if (!is_reassigning(state))
        return false;
    IdList isr = minus(arena, state->isr, state->removing);
    bool shrinks = state->adding.count < state->removing.count;
    bool needs_target =
        state->version >= CONTROLLER_KRAFT_4_3 ? shrinks : state->version >= CONTROLLER_KRAFT_3_8;
    bool needs_added = state->version >= CONTROLLER_KRAFT_4_3 || !needs_target;
    return isr.count > 0 && (!needs_added || ids_subset(state->adding, isr)) &&
           (!needs_target || ids_subset(minus(arena, state->replicas, state->removing), isr));
}

/* Under min ISR nothing is committed, so whoever leaves the ISR then still has every committed record. */
static IdList kraft_next_elr(Arena *arena, const PartitionState *before, const PartitionState *state,
                             int32_t crashed)
{
    size_t cap = before->min_isr_cap > 0 ? before->min_isr_cap : before->replicas.count;
    if (!state->keeps_elr || state->isr.count >= MIN_OF((size_t)state->min_isr, cap))
        return (IdList){0};
    IdList elr = minus(arena, before->elr, state->isr);
    FOR_EACH_ID (id, before->isr)
        if (!ids_contain(state->isr, id))
            elr = ids_with(arena, elr, id);
    return without(arena, elr, crashed);
}

static Winner kraft_choose(const PartitionState *state, ElectionKind kind)
{
    bool from_isr = state->isr.count > 0;
    IdList safe = from_isr ? state->isr : state->elr;
    int32_t first = first_electable(state, safe);
    bool leader_fits = ids_contain(safe, state->leader) && controller_can_elect(state, state->leader);

    if (leader_fits && !(kind == ELECTION_PREFERRED && is_preferred(state, first)))
        return (Winner){state->leader, ELECTED_NOBODY};
    if (first != NO_NODE)
        return (Winner){first, from_isr ? ELECTED_FROM_ISR : ELECTED_FROM_ELR};
    if (state->keeps_elr && safe.count == 0 && controller_can_elect(state, state->last_leader))
        return (Winner){state->last_leader, ELECTED_LAST_LEADER};
    int32_t any = kind == ELECTION_UNCLEAN ? first_electable(state, state->replicas) : NO_NODE;
    return (Winner){any, any == NO_NODE ? ELECTED_NOBODY : ELECTED_UNCLEANLY};
}

/* `state` has the proposed lists, and becomes the result. `crashed` is a broker that may have lost its latest
 * records, and so must not be in the ELR; or NO_NODE. */
static ElectionRule kraft_settle(Arena *arena, const PartitionState *before, PartitionState *state,
                                 ElectionKind kind, int32_t crashed)
{
    if (kraft_reassignment_is_done(arena, state))
        end_reassignment(arena, state);
    state->elr = kraft_next_elr(arena, before, state, crashed);

    Winner winner = kraft_choose(state, kind);
    state->leader = winner.leader;
    if (winner.rule >= ELECTED_FROM_ELR) {
        state->isr = only(arena, winner.leader);
        state->elr =
            winner.rule == ELECTED_FROM_ELR ? without(arena, state->elr, winner.leader) : (IdList){0};
    }

    if (!state->keeps_elr) {
        if (state->isr.count == 0)
            state->isr = before->isr;
    } else if (state->leader != NO_NODE) {
        state->last_leader = NO_NODE;
    } else if (before->leader != NO_NODE) {
        state->last_leader = before->leader;
    }
    return winner.rule;
}

/* The new list is the target, then whatever is to be removed. It is worked out from the present list, so a
 * reassignment that replaces another keeps the old `adding` or `removing` if it has none of its own. */
static void kraft_reassign(Arena *arena, PartitionState *state, IdList target)
{
    IdList adding = ids_sorted(arena, minus(arena, target, state->replicas));
    IdList removing = ids_sorted(arena, minus(arena, state->replicas, target));
    state->replicas = ids_union(arena, target, removing);
    if (adding.count > 0)
        state->adding = adding;
    if (removing.count > 0)
        state->removing = removing;
}

/* If that leaves nobody in sync, the first replica is called so, whatever it holds. */
static bool kraft_cancel(Arena *arena, const PartitionState *before, Transition *next)
{
    PartitionState *state = &next->state;
    state->replicas = minus(arena, state->replicas, state->adding);
    state->isr = minus(arena, state->isr, state->adding);
    state->adding = state->removing = (IdList){0};
    bool unclean = state->isr.count == 0, allowed = kraft_unclean_enabled(state);
    if (!is_reassigning(before) || state->replicas.count == 0 || (unclean && !allowed))
        return false;
    if (unclean)
        state->isr = only(arena, state->replicas.ids[0]);
    next->rule = kraft_settle(arena, before, state, allowed ? ELECTION_UNCLEAN : ELECTION_CLEAN, NO_NODE);
    if (unclean && next->rule != ELECTED_NOBODY)
        next->rule = ELECTED_UNCLEANLY;
    return true;
}

/* False if the event is refused. */
static bool kraft_step(Arena *arena, const PartitionState *before, const ControllerEvent *event,
                       Transition *next)
{
    PartitionState *state = &next->state;
    int32_t broker = event->broker, crashed = NO_NODE;
    ElectionKind kind = kraft_unclean_enabled(state) ? ELECTION_UNCLEAN : ELECTION_CLEAN;
    bool leaderless = state->leader == NO_NODE, changes = false;

    switch (event->kind) {
    case EVENT_REGISTER_CRASHED:
    case EVENT_REGISTER_NEW_DISK:
        /* The controller looks the broker up in an index of the ELRs, which a wipe does not update. */
        changes = ids_contain(state->elr, broker) || ids_contain(state->wiped_elr, broker);
        crashed = broker;
        __attribute__((fallthrough));
    case EVENT_REGISTER_CLEAN:
        /* Before 4.0 it does no more than the fencing, which always comes first. */
        if (state->version < CONTROLLER_KRAFT_4_0 && ids_contain(before->fenced, broker))
            break;
        __attribute__((fallthrough));
    case EVENT_FENCE:
        changes |= ids_contain(state->isr, broker);
        state->isr = without(arena, state->isr, broker);
        break;
    case EVENT_FAIL_DIRECTORY:
        changes = ids_contain(state->replicas, broker);
        state->isr = without(arena, state->isr, broker);
        break;
    case EVENT_UNFENCE:
        changes = leaderless;
        break;
    case EVENT_REPORT_DISK:
        if (state->version < CONTROLLER_KRAFT_3_7 || !ids_contain(state->replicas, broker))
            break;
        /* The election is over before the new directory counts. */
        state->unreported = before->unreported;
        state->failed = before->failed;
        state->keeps_elr &= state->version >= CONTROLLER_KRAFT_4_3;
        next->rule = kraft_settle(arena, before, state, ELECTION_CLEAN, NO_NODE);
        state->keeps_elr = before->keeps_elr;
        note_event(arena, state, event);
        break;
    case EVENT_SHRINK_ISR:
    case EVENT_EXPAND_ISR:
        if (!alter_isr(arena, state, event))
            return false;
        changes = true;
        break;
    case EVENT_REASSIGN:
        if (!is_valid_target(event->target))
            return false;
        kraft_reassign(arena, state, event->target);
        next->rule = kraft_settle(arena, before, state, ELECTION_CLEAN, NO_NODE);
        /* A broker stays in the ELR when its replica is removed. If adding it again would elect it, Kafka
         * fails with an internal error. */
        return next->rule == ELECTED_NOBODY || ids_contain(before->replicas, state->leader);
    case EVENT_CANCEL:
        return kraft_cancel(arena, before, next);
    case EVENT_ELECT_PREFERRED:
        kind = ELECTION_PREFERRED;
        changes = !is_preferred(state, state->leader);
        break;
    case EVENT_ELECT_UNCLEAN:
        kind = ELECTION_UNCLEAN;
        changes = leaderless;
        break;
    case EVENT_PERIODIC_UNCLEAN:
        changes = leaderless && kind == ELECTION_UNCLEAN;
        break;
    case EVENT_SET_MIN_ISR:
        state->wiped_elr = ids_union(arena, state->wiped_elr, state->elr);
        state->elr = (IdList){0};
        state->last_leader = NO_NODE;
        break;
    case EVENT_SET_UNCLEAN:
        break;
    }
    if (changes)
        next->rule = kraft_settle(arena, before, state, kind, crashed);
    return true;
}

/* ZooKeeper. It has no ELR, cannot tell one disk or one kind of stop from another, and has a procedure of its
 * own for each event. */

static void zookeeper_elect_if_offline(Arena *arena, Transition *next, bool unclean)
{
    PartitionState *state = &next->state;
    if (controller_can_elect(state, state->leader))
        return;
    state->leader = first_electable(state, state->isr);
    if (state->leader != NO_NODE) {
        state->isr = minus(arena, minus(arena, state->isr, state->fenced), state->failed);
        next->rule = ELECTED_FROM_ISR;
        return;
    }
    state->leader = unclean ? first_electable(state, state->replicas) : NO_NODE;
    if (state->leader != NO_NODE) {
        state->isr = only(arena, state->leader);
        next->rule = ELECTED_UNCLEANLY;
    }
}

static void zookeeper_take_offline(Arena *arena, PartitionState *state, int32_t broker)
{
    if (state->isr.count > 1)
        state->isr = without(arena, state->isr, broker);
    if (state->leader == broker)
        state->leader = NO_NODE;
}

static void zookeeper_end_reassignment_if_done(Arena *arena, Transition *next)
{
    PartitionState *state = &next->state;
    if (is_reassigning(state) && !ids_subset(minus(arena, state->replicas, state->removing), state->isr))
        return;
    end_reassignment(arena, state);
    zookeeper_elect_if_offline(arena, next, false);
}

/* It starts from the replicas that were there before any reassignment. Those that an earlier one was adding
 * are deleted at once, even if one of them is the last in sync. */
static bool zookeeper_reassign(Arena *arena, Transition *next, IdList target)
{
    PartitionState *state = &next->state;
    IdList original = minus(arena, state->replicas, state->adding);
    FOR_EACH_ID (id, state->adding)
        if (!ids_contain(target, id))
            zookeeper_take_offline(arena, state, id);
    state->replicas = ids_union(arena, target, original);
    state->adding = minus(arena, target, original);
    state->removing = minus(arena, original, target);
    if (!is_valid_target(target) || any_fenced(state, state->adding))
        return false;
    zookeeper_end_reassignment_if_done(arena, next);
    return true;
}

/* False if the event is refused. */
static bool zookeeper_step(Arena *arena, const ControllerEvent *event, Transition *next)
{
    PartitionState *state = &next->state;
    switch (event->kind) {
    case EVENT_FENCE:
    case EVENT_FAIL_DIRECTORY:
    case EVENT_REGISTER_CLEAN:
    case EVENT_REGISTER_CRASHED:
    case EVENT_REGISTER_NEW_DISK:
        zookeeper_elect_if_offline(arena, next, state->unclean_enabled);
        zookeeper_take_offline(arena, state, event->broker);
        break;
    case EVENT_UNFENCE:
        zookeeper_elect_if_offline(arena, next, state->unclean_enabled);
        if (is_reassigning(state) &&
            ids_contain(minus(arena, state->replicas, state->removing), event->broker))
            zookeeper_end_reassignment_if_done(arena, next);
        break;
    case EVENT_SHRINK_ISR:
    case EVENT_EXPAND_ISR:
        if (!alter_isr(arena, state, event))
            return false;
        zookeeper_end_reassignment_if_done(arena, next);
        break;
    case EVENT_REASSIGN:
        return zookeeper_reassign(arena, next, event->target);
    case EVENT_CANCEL:
        return is_reassigning(state) &&
               zookeeper_reassign(arena, next, minus(arena, state->replicas, state->adding));
    case EVENT_ELECT_PREFERRED: {
        int32_t first = first_electable(state, state->isr);
        if (first != state->leader && is_preferred(state, first)) {
            state->leader = first;
            next->rule = ELECTED_FROM_ISR;
        }
        break;
    }
    case EVENT_ELECT_UNCLEAN:
        zookeeper_elect_if_offline(arena, next, true);
        break;
    case EVENT_SET_UNCLEAN:
        if (state->unclean_enabled)
            zookeeper_elect_if_offline(arena, next, true);
        break;
    case EVENT_REPORT_DISK:
    case EVENT_SET_MIN_ISR:
    case EVENT_PERIODIC_UNCLEAN:
        break;
    }
    return true;
}

/* A broker that is added again later gets a new replica, and the event then says whether it is down. */
static void forget_removed(Arena *arena, PartitionState *state)
{
    IdList *lists[] = {&state->fenced, &state->failed, &state->unreported};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i]->count > 0 && !ids_subset(*lists[i], state->replicas))
            *lists[i] = ids_common(arena, *lists[i], state->replicas);
}

Transition controller_step(Arena *arena, const PartitionState *state, ControllerEvent event)
{
    Transition next = {.state = *state};
    note_event(arena, &next.state, &event);
    bool accepted = state->version == CONTROLLER_ZOOKEEPER ? zookeeper_step(arena, &event, &next)
                                                           : kraft_step(arena, state, &event, &next);
    if (!accepted)
        return (Transition){.state = *state, .refused = true};
    forget_removed(arena, &next.state);
    return next;
}
