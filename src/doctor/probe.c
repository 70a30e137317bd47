/* Asking addresses whether Kafka is behind them. */
#include "doctor/steps.h"

#include "base/clock.h"
#include "sources/cluster/bootstrap_error.h"

Probes probes_start(Diagnosis *diagnosis, Client *client, AddressList addresses, Listener listener)
{
    Probes probes = {0};
    FOR_EACH (const Address, address, addresses) {
        Route route = {*address, LANE_MAIN, clock_monotonic() + diagnosis->settings->timeout};
        /* Not ApiVersions, which a listener answers before any login. */
        Call *call = listener == LISTENER_BROKERS ? metadata_start(client, route, (MetadataAsk){0})
                                                  : describe_quorum_start(client, route);
        LIST_ADD(diagnosis->arena, probes, (Probe){*address, NO_NODE, listener, .call = call});
    }
    return probes;
}

static void hear_broker(Arena *arena, Client *client, Probe *probe)
{
    MetadataReply reply;
    bool answered = metadata_finish(probe->call, arena, &reply, &probe->fault);
    metadata_release(&reply);
    probe->brokers = reply.brokers;
    probe->cluster_id = reply.cluster_id;
    if (!reply.brokers.count)
        bootstrap_error_refine(client, probe->address, answered, &probe->fault);
}

static void hear_controller(Arena *arena, Client *client, Probe *probe)
{
    DescribeQuorumReply reply;
    ApiVersions versions;
    describe_quorum_finish(probe->call, arena, &reply, &probe->fault);
    if (probe->fault.stage != STAGE_READY)
        return;
    if (client_versions(client, probe->address, &versions) && !versions.controller)
        fault_set(&probe->fault, FAULT_UNSUPPORTED,
                  "it is a broker's listener, which belongs after --bootstrap-server");
    else if (probe->fault.kind == FAULT_KAFKA) /* it does not lead, or the user lacks a permission */
        probe->fault = (Fault){0};
}

static void hear(Arena *arena, Client *client, Probe *probe)
{
    if (probe->listener == LISTENER_BROKERS)
        hear_broker(arena, client, probe);
    else
        hear_controller(arena, client, probe);
    probe->call = NULL;
}

const Probe *probes_first(Diagnosis *diagnosis, Client *client, Probes *probes)
{
    Call **calls = ARENA_ARRAY(diagnosis->arena, Call *, probes->count);
    for (;;) {
        size_t pending = 0;
        FOR_EACH (Probe, probe, *probes) {
            if (probe->call && call_done(probe->call))
                hear(diagnosis->arena, client, probe);
            if (probe->call)
                calls[pending++] = probe->call;
            else if (probe->fault.kind == FAULT_NONE)
                return probe;
        }
        if (!pending)
            return NULL;
        client_wait_any(client, calls, pending, INT64_MAX);
    }
}

void probes_finish(Diagnosis *diagnosis, Client *client, Probes *probes)
{
    FOR_EACH (Probe, probe, *probes)
        if (probe->call)
            hear(diagnosis->arena, client, probe);
}

Layer probe_layer(const Probe *probe)
{
    static const Layer BY_STAGE[] = {
        [STAGE_RESOLVE] = LAYER_DNS,    [STAGE_CONNECT] = LAYER_TCP, [STAGE_TLS] = LAYER_TLS,
        [STAGE_VERSIONS] = LAYER_KAFKA, [STAGE_LOGIN] = LAYER_SASL,  [STAGE_READY] = LAYER_KAFKA,
    };
    switch (probe->fault.kind) {
    case FAULT_SETTINGS:
        return LAYER_SETTINGS;
    case FAULT_TLS:
        return LAYER_TLS;
    case FAULT_SASL:
        return LAYER_SASL;
    default:
        return BY_STAGE[probe->fault.stage];
    }
}

const Probe *probes_furthest(const Probes *probes)
{
    const Probe *furthest = probes->items;
    FOR_EACH (const Probe, probe, *probes)
        if (probe_layer(probe) > probe_layer(furthest))
            furthest = probe;
    return furthest;
}

CheckResult *probe_result(Diagnosis *diagnosis, Layer layer, const Probe *probe)
{
    Arena *arena = diagnosis->arena;
    const char *text = probe->fault.kind == FAULT_SETTINGS
                           ? probe->fault.message
                           : bootstrap_error_text(arena, diagnosis->settings, probe->address, &probe->fault);
    CheckResult *made = probe->id == NO_NODE ? checked(diagnosis, layer, RESULT_WARNING, "%s", text)
                                             : checked(diagnosis, layer, RESULT_WARNING,
                                                       "broker %d advertises %s", probe->id, text);
    made->fix = remedy_for(arena, diagnosis->settings, probe);
    return made;
}
