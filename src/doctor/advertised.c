/* Whether the addresses that the brokers advertise lead to them from here. */
#include "doctor/steps.h"

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "config/address.h"
#include "sources/cluster/node_cache.h"

enum {
    BROKERS_NAMED = 5,
};

Probes advertised_start(Diagnosis *diagnosis, Client *client, const Probe *entrance)
{
    AddressList addresses = {0};
    FOR_EACH (const NodeAddress, broker, entrance->brokers)
        LIST_ADD(diagnosis->arena, addresses, broker->address);
    Probes probes = probes_start(diagnosis, client, addresses, LISTENER_BROKERS);
    for (size_t i = 0; i < probes.count; i++)
        probes.items[i].id = entrance->brokers.items[i].id;
    return probes;
}

/* Which broker the entrance leads to, or NO_NODE. A broker gives no configs but its own. */
static int32_t identify(Diagnosis *diagnosis, Client *client, const Probe *entrance)
{
    if (entrance->brokers.count == 1)
        return entrance->brokers.items[0].id;
    LIST(Resource) selves = {0};
    FOR_EACH (const NodeAddress, broker, entrance->brokers)
        LIST_ADD(diagnosis->arena, selves,
                 (Resource){RESOURCE_BROKER, arena_printf(diagnosis->arena, "%d", broker->id)});
    static const char *const KEYS[] = {"broker.id"};
    Route route = {entrance->address, LANE_MAIN, clock_monotonic() + diagnosis->settings->timeout / 4};
    Call *call =
        describe_configs_start(client, route, (DescribeConfigsAsk){selves.items, selves.count, KEYS, 1});
    DescribeConfigsReply reply;
    Fault fault;
    describe_configs_finish(call, diagnosis->arena, &reply, &fault);
    int64_t id = NO_NODE, answered = 0;
    FOR_EACH (const ResourceConfig, config, reply)
        answered += config->code == KAFKA_OK && parse_int(config->resource.name, 0, INT32_MAX, &id);
    return answered == 1 ? (int32_t)id : NO_NODE;
}

static bool is_astray(const Probe *probe)
{
    return probe->fault.kind != FAULT_NONE && probe->fault.security_error == SECURITY_NONE;
}

static void suggest_map(Diagnosis *diagnosis, Client *client, const Probe *entrance, const Probes *probes,
                        CheckResult *last)
{
    Arena *arena = diagnosis->arena;
    int32_t reached = identify(diagnosis, client, entrance);
    Address way = address_map_lookup(&diagnosis->settings->address_map, entrance->address);
    Buf options = {0};
    FOR_EACH (const Probe, probe, *probes) {
        if (!is_astray(probe))
            continue;
        buf_printf(&options, "%s--address-map ", options.length ? " " : "");
        text_shell_word(&options,
                        arena_printf(arena, "%s=%s", address_label(arena, probe->address),
                                     probe->id == reached ? address_label(arena, way) : "HOST:PORT"));
    }
    last->fix = "If the broker is running, its address is for another network. Give the address that reaches "
                "each broker from here:";
    last->command = buf_finish(&options, arena);
}

void advertised_judge(Diagnosis *diagnosis, Client *client, const Probe *entrance, Probes *probes)
{
    probes_finish(diagnosis, client, probes);
    size_t failures = 0, first = diagnosis->checks.count;
    bool astray = false;
    FOR_EACH (Probe, probe, *probes) {
        if (probe->fault.kind == FAULT_NONE && !text_equal(probe->cluster_id, entrance->cluster_id))
            fault_set(&probe->fault, FAULT_PROTOCOL, "it leads to another cluster");
        astray |= is_astray(probe);
        if (probe->fault.kind == FAULT_NONE || failures++ >= BROKERS_NAMED)
            continue;
        CheckResult *made = probe_result(diagnosis, LAYER_ADVERTISED, probe);
        made->fix = is_astray(probe) ? NULL : made->fix;
    }
    if (!failures) {
        checked(diagnosis, LAYER_ADVERTISED, RESULT_OK,
                "every broker answers at the address that it advertises");
        return;
    }
    CheckResult *summary =
        checked(diagnosis, LAYER_ADVERTISED, RESULT_WARNING, "%s of %zu cannot be reached from here",
                fmt_counted((int64_t)failures, "broker").text, probes->count);
    if (astray)
        suggest_map(diagnosis, client, entrance, probes, summary);
    /* The partitions can still be read, but nothing else, and no change can be sent. */
    if (failures == probes->count)
        fail_at(diagnosis, probe_layer(probes->items), &diagnosis->checks.items[first]);
}
