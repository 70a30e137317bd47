/* Followers that come and go, and the size of their fetches. */
#include "findings/checks/checks.h"

#include "model/broker_settings.h"
#include "model/followers.h"

enum {
    MOST_SHOWN = 5,
    BATCH_OVERHEAD = 12, /* by which Kafka's own default message size exceeds its default fetch size */
};

static void describe_flap(Doc *doc, const Snapshot *snapshot, const Flap *flap)
{
    doc_add(doc, ROLE_TEXT, 0, "Broker %d left the ISR of %s-%d (leader %d) %s in %s, last %s ago.",
            flap->follower, flap->topic, flap->partition, flap->leader, fmt_counted(flap->drops, "time").text,
            fmt_duration(MAX_OF(flap->last_at - flap->first_at, 0)).text,
            fmt_duration(MAX_OF(snapshot->at - flap->last_at, 0)).text);
}

void check_isr_flapping(CheckContext *context)
{
    const Snapshot *snapshot = context->snapshot;
    IdList followers = followers_flapping(context->arena, snapshot);
    if (followers.count == 0)
        return;

    Finding *finding =
        check_report(context, SEVERITY_WARNING, "%s %s leaving and rejoining the ISR",
                     fmt_nodes("broker", followers).text, one_or_many(followers.count, "keeps", "keep"));
    finding->brokers = followers;
    PartitionList partitions = {0};
    size_t shown = 0;
    FOR_EACH (const Flap, flap, snapshot->past.flaps) {
        const Partition *partition = snapshot_partition(snapshot, flap->topic, flap->partition);
        if (flap->drops < FLAPPING_DROPS)
            continue;
        if (shown++ < MOST_SHOWN)
            describe_flap(&finding->doc, snapshot, flap);
        if (partition && !partitions_contain(&partitions, partition))
            LIST_ADD(context->arena, partitions, partition);
    }
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Each time, acks=all writes wait until the follower is dropped. Look for GC pauses, a saturated "
            "disk or network, and too few fetchers, on the follower and on its leader.");
    check_attach(context, finding, partitions);
}

void check_fetch_size_mismatch(CheckContext *context)
{
    SizeLimit limit = largest_message(context->snapshot);
    IdList brokers = {0};
    int64_t smallest = INT64_MAX;
    FOR_EACH (const Broker, broker, context->snapshot->brokers) {
        int64_t fetch = config_number(&broker->configs, "replica.fetch.max.bytes");
        if (fetch == UNKNOWN || broker->state == BROKER_DOWN || fetch >= limit.bytes - BATCH_OVERHEAD)
            continue;
        brokers = ids_with(context->arena, brokers, broker->id);
        smallest = MIN_OF(smallest, fetch);
    }
    if (brokers.count == 0)
        return;

    Finding *finding =
        check_report(context, SEVERITY_ADVICE, "messages can be larger than replica.fetch.max.bytes on %s",
                     fmt_nodes("broker", brokers).text);
    finding->brokers = brokers;
    if (limit.topic)
        LIST_ADD(context->arena, finding->topics, limit.topic);
    doc_add(&finding->doc, ROLE_TEXT, 0, "%s is %s, and replica.fetch.max.bytes is as low as %s.",
            limit.topic ? arena_printf(context->arena, "max.message.bytes of topic %s", limit.topic)
                        : arena_printf(context->arena, "message.max.bytes of broker %d", limit.broker),
            fmt_count(limit.bytes).text, fmt_count(smallest).text);
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Replication does not stall on this: a fetch always gets its first batch. Large batches are only "
            "copied more slowly. Raise replica.fetch.max.bytes at the next restart.");
}
