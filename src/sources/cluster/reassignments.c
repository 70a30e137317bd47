/* The reassignments that are running. Only the controller knows them. */
#include "sources/cluster/parts.h"

#include "base/clock.h"

int64_t forwarding_patience(const Scan *scan)
{
    return MIN_OF(SECONDS(1), scan->collector->settings->timeout / 3);
}

static void take(Snapshot *snapshot, const ListedReassignment *listed)
{
    const Partition *partition = snapshot_partition(snapshot, listed->topic, listed->partition);
    snapshot->moves_out_of_view |= !partition;
    if (!partition)
        return;
    PartitionDetail *detail = snapshot_edit_detail(snapshot, partition);
    detail->adding = ids_copy(&snapshot->arena, listed->adding);
    detail->removing = ids_copy(&snapshot->arena, listed->removing);
}

static Call *start(Scan *scan, Route route, void *context)
{
    (void)context;
    return list_reassignments_start(scan->client, route);
}

static bool finish(Scan *scan, const PendingCall *pending, void *context, Fault *fault)
{
    (void)context;
    ListReassignmentsReply reply;
    if (!list_reassignments_finish(pending->call, &scan->arena, &reply, fault))
        return false;
    FOR_EACH (const ListedReassignment, listed, reply)
        take(scan->snapshot, listed);
    scan_learned(scan, PART_REASSIGNMENTS);
    return true;
}

static void give_up(Scan *scan, void *context, const Fault *fault, const char *why)
{
    (void)context;
    scan_failed(scan, PART_REASSIGNMENTS, "%s%s",
                fault->kind == FAULT_TIMEOUT ? "the controller is silent: " : "", why);
}

void reassignments_ask(Scan *scan)
{
    const Snapshot *snapshot = scan->snapshot;
    scan_open(scan, PART_REASSIGNMENTS, (Closing){0});
    if (scan->collector->hold_forwarding) {
        scan_failed(scan, PART_REASSIGNMENTS, "the quorum has no leader");
        return;
    }
    AnyBrokerRequest ask = {PART_REASSIGNMENTS, LANE_FORWARDED,   forwarding_patience(scan),
                            .start = start,     .finish = finish, .give_up = give_up};
    if (snapshot->mode == MODE_ZOOKEEPER) {
        if (!snapshot_lists(snapshot, snapshot->controller)) {
            scan_failed(scan, PART_REASSIGNMENTS, "no broker is the controller");
            return;
        }
        LIST_ADD(&scan->arena, ask.via, broker_address(snapshot_broker(snapshot, snapshot->controller)));
    }
    scan_ask_any(scan, ask);
}
