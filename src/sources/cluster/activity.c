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

static Call *start(Look *look, Route route, void *context)
{
    return validate_topic_start(look->client, route, ((const Broker *)context)->id);
}

static bool finish(Look *look, const Task *task, void *context, Fault *fault)
{
    ValidateTopicReply reply;
    bool answered = validate_topic_finish(task->call, &look->arena, &reply, fault);
    if (answered)
        ((Broker *)context)->activity = activity_of(&reply);
    return answered;
}

static void give_up(Look *look, void *context, const Fault *fault, const char *why)
{
    (void)look, (void)why;
    ((Broker *)context)->activity = fault->kind == FAULT_UNSUPPORTED ? ACTIVITY_UNKNOWN : ACTIVITY_UNANSWERED;
}

/* Kafka 3.0's controller ignores validateOnly, and creates the topic. A finalized metadata.version shows that
 * every controller runs 3.3 or later. With ZooKeeper a broker validates by itself, and knows of no shutdown.
 */
static bool may_ask(const Observer *observer, const Snapshot *snapshot)
{
    ApiVersions versions;
    return snapshot->mode == MODE_KRAFT && !snapshot->frozen && observer->source.host &&
           client_versions(observer->client, observer->source, &versions) && versions.metadata_version > 0;
}

void observer_read_activity(Observer *observer, Snapshot *snapshot, IdList brokers)
{
    if (!may_ask(observer, snapshot))
        return;
    Look look;
    look_begin(&look, observer, snapshot);
    FOR_EACH (Broker, broker, snapshot->brokers)
        if (ids_contain(brokers, broker->id) && snapshot_lists(snapshot, broker->id))
            errand_run(&look, (Errand){NO_PART, LANE_FORWARDED, forwarding_patience(&look), .start = start,
                                       .finish = finish, .give_up = give_up, .context = broker});
    look_run(&look);
    look_end(&look);
}
