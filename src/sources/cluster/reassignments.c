/* The reassignments that are running. Only the controller knows them. */
#include "sources/cluster/parts.h"

#include "base/clock.h"

int64_t forwarding_patience(const Look *look)
{
    return MIN_OF(SECONDS(1), look->observer->settings->timeout / 3);
}

static void take(Snapshot *snapshot, const ListedReassignment *move)
{
    const Partition *partition = snapshot_partition(snapshot, move->topic, move->partition);
    snapshot->moves_out_of_view |= !partition;
    if (!partition)
        return;
    PartitionDetail *detail = snapshot_edit_detail(snapshot, partition);
    detail->adding = ids_copy(&snapshot->arena, move->adding);
    detail->removing = ids_copy(&snapshot->arena, move->removing);
}

static Call *start(Look *look, Route route, void *context)
{
    (void)context;
    return list_reassignments_start(look->client, route);
}

static bool finish(Look *look, const Task *task, void *context, Fault *fault)
{
    (void)context;
    ListReassignmentsReply reply;
    if (!list_reassignments_finish(task->call, &look->arena, &reply, fault))
        return false;
    FOR_EACH (const ListedReassignment, move, reply)
        take(look->snapshot, move);
    look_learned(look, PART_MOVES);
    return true;
}

static void give_up(Look *look, void *context, const Fault *fault, const char *why)
{
    (void)context;
    look_failed(look, PART_MOVES, "%s%s", fault->kind == FAULT_TIMEOUT ? "the controller is silent: " : "",
                why);
}

void moves_ask(Look *look)
{
    const Snapshot *snapshot = look->snapshot;
    look_open(look, PART_MOVES, (Closing){0});
    if (look->observer->hold_forwarding) {
        look_failed(look, PART_MOVES, "the quorum has no leader");
        return;
    }
    Errand errand = {PART_MOVES,     LANE_FORWARDED,   forwarding_patience(look),
                     .start = start, .finish = finish, .give_up = give_up};
    if (snapshot->mode == MODE_ZOOKEEPER) {
        if (!snapshot_lists(snapshot, snapshot->controller)) {
            look_failed(look, PART_MOVES, "no broker is the controller");
            return;
        }
        LIST_ADD(&look->arena, errand.via, broker_address(snapshot_broker(snapshot, snapshot->controller)));
    }
    errand_run(look, errand);
}
