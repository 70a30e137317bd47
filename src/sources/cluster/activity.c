/* Whether the controller could elect a broker. One that is in a controlled shutdown is still listed. */
#include "sources/cluster/parts.h"

#include "base/text.h"

static Activity activity_of(const ValidateTopicReply *reply)
{
    /* A policy is consulted only after the brokers have passed. */
    if (reply->code == KAFKA_OK || reply->code == KAFKA_POLICY_VIOLATION)
        return ACTIVITY_ACTIVE;
    if (reply->code == KAFKA_INVALID_REPLICA_ASSIGNMENT && reply->message &&
        (text_contains(reply->message, "fenced") || text_contains(reply->message, "no such broker")))
        return ACTIVITY_INACTIVE;
    bool passing = reply->code == KAFKA_REQUEST_TIMED_OUT || reply->code == KAFKA_NOT_CONTROLLER;
    return passing ? ACTIVITY_UNANSWERED : ACTIVITY_UNKNOWN;
}

static Call *start(Scan *scan, Route route, void *context)
{
    return validate_topic_start(scan->client, route, ((const Broker *)context)->id);
}

static bool finish(Scan *scan, const PendingCall *pending, void *context, Fault *fault)
{
    ValidateTopicReply reply;
    bool answered = validate_topic_finish(pending->call, &scan->arena, &reply, fault);
    if (answered)
        ((Broker *)context)->activity = activity_of(&reply);
    return answered;
}

static void give_up(Scan *scan, void *context, const Fault *fault, const char *why)
{
    (void)scan, (void)why;
    ((Broker *)context)->activity = fault->kind == FAULT_UNSUPPORTED ? ACTIVITY_UNKNOWN : ACTIVITY_UNANSWERED;
}

/* Kafka 3.0's controller ignores validateOnly, and creates the topic. A finalized metadata.version shows that
 * every controller runs 3.3 or later. With ZooKeeper a broker validates by itself, and knows of no shutdown.
 */
static bool may_ask(const Collector *collector, const Snapshot *snapshot)
{
    ApiVersions versions;
    return snapshot->mode == MODE_KRAFT && !snapshot->frozen && collector->source.host &&
           client_versions(collector->client, collector->source, &versions) && versions.metadata_version > 0;
}

void collector_read_activity(Collector *collector, Snapshot *snapshot, IdList brokers)
{
    if (!may_ask(collector, snapshot))
        return;
    Scan scan;
    scan_begin(&scan, collector, snapshot);
    FOR_EACH (Broker, broker, snapshot->brokers)
        if (ids_contain(brokers, broker->id) && snapshot_lists(snapshot, broker->id))
            scan_ask_any(&scan, (AnyBrokerRequest){NO_PART, LANE_FORWARDED, forwarding_patience(&scan),
                                                   .start = start, .finish = finish, .give_up = give_up,
                                                   .context = broker});
    scan_run(&scan);
    scan_end(&scan);
}
