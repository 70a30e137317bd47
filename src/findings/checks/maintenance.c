/* What a recovery can leave unfinished: reassignments, throttles and the balance of leaders. */
#include "findings/checks/checks.h"
#include "model/throttles.h"

/* Whether a reassignment waits for this replica in vain. Some versions finish without an old replica that the
 * target keeps, so that one counts only once the new replicas are in sync and the reassignment still runs. */
static bool blocks_reassignment(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    const PartitionDetail *detail = partition_detail(partition);
    ReplicaState state = replica_state(snapshot, partition, id);
    if ((state != REPLICA_DOWN && state != REPLICA_FAILED_DIR) || ids_contain(detail->removing, id))
        return false;
    return ids_contain(detail->adding, id) || ids_subset(detail->adding, partition_isr(partition));
}

void check_move_stalled(CheckContext *context)
{
    PartitionList stalled = {0}, leaderless = {0};
    IdList blockers = {0};
    FOR_EACH (const Partition *, partition, context->moving) {
        bool stalls = partition_is_offline(context->snapshot, *partition);
        if (stalls)
            LIST_ADD(context->arena, leaderless, *partition);
        FOR_EACH_ID (id, partition_replicas(*partition)) {
            if (blocks_reassignment(context->snapshot, *partition, id)) {
                blockers = ids_with(context->arena, blockers, id);
                stalls = true;
            }
        }
        if (stalls)
            LIST_ADD(context->arena, stalled, *partition);
    }
    if (stalled.count == 0)
        return;

    const char *why = blockers.count
                          ? arena_printf(context->arena, "waiting for %s", fmt_nodes("broker", blockers).text)
                          : "no leader to copy from";
    Finding *finding = check_report(context, SEVERITY_WARNING, "the reassignment of %s cannot finish: %s",
                                    words_which_partitions(context->arena, context->snapshot, &stalled), why);
    finding->brokers = blockers;
    if (blockers.count > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "A replica of the target is down or on a failed disk. Bring it back, or cancel the "
                "reassignment before you plan another: a new target for a running one can get stuck.");
    if (leaderless.count > 0)
        doc_add(&finding->doc, ROLE_CRITICAL, 0,
                "Offline during the reassignment: %s. An unclean election there can pick a new, empty "
                "replica, and lose everything.",
                words_partitions(context->arena, context->snapshot, &leaderless));
    check_attach(context, finding, stalled);
}

static void show_throttle(Doc *doc, const Throttle *throttle)
{
    const char *owner =
        throttle->revert ? arena_printf(doc->arena, ", from plan %s", throttle->revert->plan) : "";
    doc_add(doc, ROLE_TEXT, 2, "%s %s%s: %s=%.60s%s", throttle->scope == SCOPE_TOPIC ? "topic" : "broker",
            throttle->name, throttle->out_of_reach ? " (down)" : "", throttle->key,
            throttle->value ? throttle->value : "", owner);
}

void check_orphan_throttle(CheckContext *context)
{
    ThrottleList throttles = orphan_throttles(context->arena, context->snapshot);
    if (throttles.count == 0)
        return;
    size_t on_down_brokers = 0;
    bool from_a_plan = false;
    FOR_EACH (const Throttle, throttle, throttles) {
        on_down_brokers += throttle->out_of_reach;
        from_a_plan = from_a_plan || (throttle->revert && !throttle->out_of_reach);
    }

    /* Somebody else's may be meant to stay, and matters only while a replica has to catch up. */
    bool harms = from_a_plan || (on_down_brokers < throttles.count && context->under_replicated.count > 0);
    Finding *finding = check_report(context, harms ? SEVERITY_WARNING : SEVERITY_ADVICE, "%s left %s",
                                    fmt_counted((int64_t)throttles.count, "throttle config").text,
                                    on_down_brokers == throttles.count ? "on a broker that is down"
                                                                       : "with no reassignment");
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Kafka never clears a throttle. It holds back any listed replica that has to catch up.");
    FOR_EACH (const Throttle, throttle, throttles) {
        if (throttle - throttles.items < MOST_ROWS)
            show_throttle(&finding->doc, throttle);
    }
    describe_rest(&finding->doc, 2, throttles.count, MOST_ROWS);
    if (on_down_brokers > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "A broker that is down keeps its rate. Once it is back, `kmedic resume` restores it.");
}

void check_leader_imbalance(CheckContext *context)
{
    if (context->misled.count == 0)
        return;
    Finding *finding =
        check_report(context, SEVERITY_ADVICE, "%s not led by the preferred replica",
                     words_which_partitions(context->arena, context->snapshot, &context->misled));
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "The preferred replicas are in sync, so a preferred election evens the load and copies no data.");
    check_attach(context, finding, context->misled);
}
