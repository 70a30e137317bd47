#include "sources/cluster/bootstrap_error.h"

#include "config/address.h"
#include "kafka/api_versions.h"
#include "sources/cluster/node_cache.h"

void bootstrap_error_refine(const Client *client, Address address, bool answered, Fault *fault)
{
    ApiVersions versions;
    if (answered) {
        *fault = (Fault){.stage = STAGE_READY, .sent = true};
        fault_set(fault, FAULT_KAFKA, "it knows of no live broker yet");
    } else if (fault->kind == FAULT_UNSUPPORTED && client_versions(client, address, &versions) &&
               versions.controller) {
        fault_set(fault, FAULT_UNSUPPORTED,
                  "it is a controller's listener, which belongs after --bootstrap-controller");
    }
}

const char *bootstrap_error_text(Arena *arena, const Settings *settings, Address address, const Fault *fault)
{
    Address actual = address_map_lookup(&settings->address_map, address);
    const char *label = address_label(arena, address);
    if (address_same(actual, address))
        return arena_printf(arena, "%s: %s", label, fault->message);
    return arena_printf(arena, "%s (mapped to %s): %s", label, address_label(arena, actual), fault->message);
}
