/* Asking addresses whether Kafka is behind them. */
#include "doctor/steps.h"

#include "base/clock.h"
#include "sources/cluster/bootstrap_error.h"

Knocks knocks_start(Diagnosis *diagnosis, Client *client, AddressList addresses, Listener listener)
{
    Knocks knocks = {0};
    FOR_EACH (const Address, address, addresses) {
        Route route = {*address, LANE_MAIN, clock_monotonic() + diagnosis->settings->timeout};
        /* Not ApiVersions, which a listener answers before any login. */
        Call *call = listener == LISTENER_BROKERS ? metadata_start(client, route, (MetadataAsk){0})
                                                  : describe_quorum_start(client, route);
        LIST_ADD(diagnosis->arena, knocks, (Knock){*address, NO_NODE, listener, .call = call});
    }
    return knocks;
}

static void hear_broker(Arena *arena, Client *client, Knock *knock)
{
    MetadataReply reply;
    bool answered = metadata_finish(knock->call, arena, &reply, &knock->fault);
    metadata_release(&reply);
    knock->brokers = reply.brokers;
    knock->cluster_id = reply.cluster_id;
    if (!reply.brokers.count)
        bootstrap_error_refine(client, knock->address, answered, &knock->fault);
}

static void hear_controller(Arena *arena, Client *client, Knock *knock)
{
    DescribeQuorumReply reply;
    ApiVersions versions;
    describe_quorum_finish(knock->call, arena, &reply, &knock->fault);
    if (knock->fault.stage != STAGE_READY)
        return;
    if (client_versions(client, knock->address, &versions) && !versions.controller)
        fault_set(&knock->fault, FAULT_UNSUPPORTED,
                  "it is a broker's listener, which belongs after --bootstrap-server");
    else if (knock->fault.kind == FAULT_KAFKA) /* it does not lead, or the user lacks a right */
        knock->fault = (Fault){0};
}

static void hear(Arena *arena, Client *client, Knock *knock)
{
    if (knock->listener == LISTENER_BROKERS)
        hear_broker(arena, client, knock);
    else
        hear_controller(arena, client, knock);
    knock->call = NULL;
}

const Knock *knocks_first(Diagnosis *diagnosis, Client *client, Knocks *knocks)
{
    Call **calls = ARENA_ARRAY(diagnosis->arena, Call *, knocks->count);
    for (;;) {
        size_t pending = 0;
        FOR_EACH (Knock, knock, *knocks) {
            if (knock->call && call_done(knock->call))
                hear(diagnosis->arena, client, knock);
            if (knock->call)
                calls[pending++] = knock->call;
            else if (knock->fault.kind == FAULT_NONE)
                return knock;
        }
        if (!pending)
            return NULL;
        client_wait_any(client, calls, pending, INT64_MAX);
    }
}

void knocks_finish(Diagnosis *diagnosis, Client *client, Knocks *knocks)
{
    FOR_EACH (Knock, knock, *knocks)
        if (knock->call)
            hear(diagnosis->arena, client, knock);
}

Layer knock_layer(const Knock *knock)
{
    static const Layer BY_STAGE[] = {
        [STAGE_RESOLVE] = LAYER_DNS,    [STAGE_CONNECT] = LAYER_TCP, [STAGE_TLS] = LAYER_TLS,
        [STAGE_VERSIONS] = LAYER_KAFKA, [STAGE_LOGIN] = LAYER_SASL,  [STAGE_READY] = LAYER_KAFKA,
    };
    switch (knock->fault.kind) {
    case FAULT_SETTINGS:
        return LAYER_SETTINGS;
    case FAULT_TLS:
        return LAYER_TLS;
    case FAULT_SASL:
        return LAYER_SASL;
    default:
        return BY_STAGE[knock->fault.stage];
    }
}

const Knock *knocks_furthest(const Knocks *knocks)
{
    const Knock *furthest = knocks->items;
    FOR_EACH (const Knock, knock, *knocks)
        if (knock_layer(knock) > knock_layer(furthest))
            furthest = knock;
    return furthest;
}

Remark *knock_remark(Diagnosis *diagnosis, Layer layer, const Knock *knock)
{
    Arena *arena = diagnosis->arena;
    const char *text = knock->fault.kind == FAULT_SETTINGS
                           ? knock->fault.message
                           : bootstrap_error_text(arena, diagnosis->settings, knock->address, &knock->fault);
    Remark *made = knock->id == NO_NODE
                       ? remark(diagnosis, layer, RESULT_WARNING, "%s", text)
                       : remark(diagnosis, layer, RESULT_WARNING, "broker %d advertises %s", knock->id, text);
    made->fix = remedy_for(arena, diagnosis->settings, knock);
    return made;
}
