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

Knocks advertised_start(Diagnosis *diagnosis, Client *client, const Knock *entrance)
{
    AddressList addresses = {0};
    FOR_EACH (const NodeAddress, broker, entrance->brokers)
        LIST_ADD(diagnosis->arena, addresses, broker->address);
    Knocks knocks = knocks_start(diagnosis, client, addresses, LISTENER_BROKERS);
    for (size_t i = 0; i < knocks.count; i++)
        knocks.items[i].id = entrance->brokers.items[i].id;
    return knocks;
}

/* Which broker the entrance leads to, or NO_NODE. A broker gives no settings but its own. */
static int32_t identify(Diagnosis *diagnosis, Client *client, const Knock *entrance)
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

static bool is_astray(const Knock *knock)
{
    return knock->fault.kind != FAULT_NONE && knock->fault.obstacle == OBSTACLE_NONE;
}

static void suggest_map(Diagnosis *diagnosis, Client *client, const Knock *entrance, const Knocks *knocks,
                        Remark *last)
{
    Arena *arena = diagnosis->arena;
    int32_t reached = identify(diagnosis, client, entrance);
    Address way = address_map_lookup(&diagnosis->settings->address_map, entrance->address);
    Buf options = {0};
    FOR_EACH (const Knock, knock, *knocks) {
        if (!is_astray(knock))
            continue;
        buf_printf(&options, "%s--address-map ", options.length ? " " : "");
        text_shell_word(&options,
                        arena_printf(arena, "%s=%s", address_label(arena, knock->address),
                                     knock->id == reached ? address_label(arena, way) : "HOST:PORT"));
    }
    last->fix =
        "If the broker is running, its address is for another network. Say where each one is from here:";
    last->command = buf_finish(&options, arena);
}

void advertised_judge(Diagnosis *diagnosis, Client *client, const Knock *entrance, Knocks *knocks)
{
    knocks_finish(diagnosis, client, knocks);
    size_t failures = 0, first = diagnosis->remarks.count;
    bool astray = false;
    FOR_EACH (Knock, knock, *knocks) {
        if (knock->fault.kind == FAULT_NONE && !text_equal(knock->cluster_id, entrance->cluster_id))
            fault_set(&knock->fault, FAULT_PROTOCOL, "it leads to another cluster");
        astray |= is_astray(knock);
        if (knock->fault.kind == FAULT_NONE || failures++ >= BROKERS_NAMED)
            continue;
        Remark *made = knock_remark(diagnosis, LAYER_ADVERTISED, knock);
        made->fix = is_astray(knock) ? NULL : made->fix;
    }
    if (!failures) {
        remark(diagnosis, LAYER_ADVERTISED, RESULT_OK,
               "every broker answers at the address that it advertises");
        return;
    }
    Remark *summary =
        remark(diagnosis, LAYER_ADVERTISED, RESULT_WARNING, "%s of %zu cannot be reached from here",
               fmt_counted((int64_t)failures, "broker").text, knocks->count);
    if (astray)
        suggest_map(diagnosis, client, entrance, knocks, summary);
    /* The partitions can still be read, but nothing else, and no change can be sent. */
    if (failures == knocks->count)
        fail_at(diagnosis, knock_layer(knocks->items), &diagnosis->remarks.items[first]);
}
