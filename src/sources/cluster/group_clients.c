/* The client ids of the groups that an outage stops: they say whom to call. */
#include "sources/cluster/groups.h"

#include "model/groups_hit.h"
#include "model/survivors.h"

enum {
    MOST_GROUPS = 50,
    MOST_CLIENTS = 20, /* of one group */
};

static void on_described(Scan *scan, PendingCall *pending)
{
    Arena scratch = {0}, *arena = &scan->snapshot->arena;
    DescribeGroupsReply reply;
    Fault fault;
    describe_groups_finish(pending->call, &scratch, &reply, &fault);
    FOR_EACH (DescribedGroup, described, reply) {
        Group *group = (Group *)snapshot_group(scan->snapshot, described->name);
        strings_sort_distinct(&described->clients);
        FOR_EACH (const char *, client, described->clients)
            if (group && group->clients.count < MOST_CLIENTS)
                LIST_ADD(arena, group->clients, arena_strdup(arena, *client));
    }
    arena_free(&scratch);
}

void group_clients_read(Scan *scan, const Listing *listing)
{
    LIST(const PlacedGroup *) wanted = {0};
    FOR_EACH (const PlacedGroup, placed, listing->groups) {
        const Group *group = snapshot_group(scan->snapshot, placed->listed.name);
        if (wanted.count < MOST_GROUPS && group && !group->error && group_is_running(group) &&
            !group->is_share && group_hit(scan->snapshot, group).offline > 0)
            LIST_ADD(&scan->arena, wanted, placed);
    }
    FOR_EACH (const Broker, broker, scan->snapshot->brokers) {
        StringList names = {0};
        Address address = {0};
        FOR_EACH (const PlacedGroup *, placed, wanted) {
            if ((*placed)->coordinator_id == broker->id) {
                LIST_ADD(&scan->arena, names, (*placed)->listed.name);
                address = (*placed)->coordinator;
            }
        }
        if (names.count == 0)
            continue;
        Route route = scan_route(scan, address, LANE_PROBES);
        Call *call = describe_groups_start(scan->client, route, names.items, names.count);
        scan_await(scan, (PendingCall){NO_PART, on_described, NULL, address, .call = call});
    }
    scan_run(scan);
}
