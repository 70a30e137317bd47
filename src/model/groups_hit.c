#include "model/groups_hit.h"

#include "model/health.h"
#include "model/survivors.h"

static bool is_offline(const Snapshot *snapshot, const char *topic, int32_t index)
{
    const Partition *partition = snapshot_partition(snapshot, topic, index);
    return partition && partition_is_offline(snapshot, partition);
}

GroupHit group_hit(const Snapshot *snapshot, const Group *group)
{
    const Topic *offsets = snapshot_topic(snapshot, OFFSETS_TOPIC);
    GroupHit hit = {.group = group};
    if (offsets && offsets->count > 0)
        hit.no_coordinator = is_offline(snapshot, OFFSETS_TOPIC, group_home(group->id, offsets->count));
    FOR_EACH (const CommittedOffset, commit, group->commits)
        hit.offline += is_offline(snapshot, commit->topic, commit->partition);
    return hit;
}

GroupsHit groups_hit(Arena *arena, const Snapshot *snapshot)
{
    GroupsHit all = {0};
    FOR_EACH (const Group, group, snapshot->groups) {
        GroupHit hit = group_hit(snapshot, group);
        if (hit.offline > 0 || hit.no_coordinator)
            LIST_ADD(arena, all, hit);
    }
    return all;
}
