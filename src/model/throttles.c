#include "model/throttles.h"

#include "base/parse.h"
#include "base/text.h"
#include "model/broker_settings.h"

#include <stdio.h>
#include <string.h>

typedef struct Search {
    Arena *arena;
    const Snapshot *snapshot;
    bool *busy_topics,
        *busy_brokers; /* with a part in a reassignment; in the order of the snapshot's lists */
    ThrottleList found;
} Search;

bool throttle_is_key(ConfigScope scope, const char *key)
{
    if (scope == SCOPE_TOPIC)
        return text_equal(key, LEADER_THROTTLED_REPLICAS) || text_equal(key, FOLLOWER_THROTTLED_REPLICAS);
    return text_equal(key, LEADER_THROTTLED_RATE) || text_equal(key, FOLLOWER_THROTTLED_RATE);
}

static void mark_reassignments(Search *search)
{
    const Snapshot *snapshot = search->snapshot;
    search->busy_topics = ARENA_ARRAY(search->arena, bool, snapshot->topics.count);
    search->busy_brokers = ARENA_ARRAY(search->arena, bool, snapshot->brokers.count);
    for (size_t i = 0; i < snapshot->brokers.count; i++)
        search->busy_brokers[i] = snapshot->moves_out_of_view;
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        if (!partition->detail || !partition_is_reassigning(partition))
            continue;
        search->busy_topics[partition->topic] = true;
        FOR_EACH_ID (id, partition_replicas(partition)) {
            const Broker *broker = snapshot_broker(snapshot, id);
            if (broker)
                search->busy_brokers[broker - snapshot->brokers.items] = true;
        }
    }
}

/* Most clusters have no throttle, and are spared the pass over their partitions. */
static bool is_busy(Search *search, ConfigScope scope, size_t place)
{
    if (!search->busy_topics)
        mark_reassignments(search);
    return scope == SCOPE_TOPIC ? search->busy_topics[place] : search->busy_brokers[place];
}

static const PendingRevert *find_revert(const Snapshot *snapshot, ConfigScope scope, const char *name,
                                        const char *key)
{
    const PendingRevert *found = NULL;
    FOR_EACH (const PendingRevert, revert, snapshot->past.reverts)
        if (revert->scope == scope && text_equal(revert->name, name) && text_equal(revert->key, key) &&
            (!found || revert->in_use))
            found = revert;
    return found;
}

static void add_set(Search *search, ConfigScope scope, size_t place, const char *name,
                    const ConfigList *configs)
{
    FOR_EACH (const Config, config, *configs) {
        bool own = config->source == CONFIG_OWN || config->source == CONFIG_UNKNOWN;
        if (!own || text_is_blank(config->value) || !throttle_is_key(scope, config->key) ||
            is_busy(search, scope, place))
            continue;
        const PendingRevert *revert = find_revert(search->snapshot, scope, name, config->key);
        if (!revert || !revert->in_use)
            LIST_ADD(search->arena, search->found,
                     (Throttle){scope, name, config->key, config->value, revert, false});
    }
}

static void add_pending(Search *search, const PendingRevert *revert)
{
    int64_t id;
    if (revert->scope != SCOPE_BROKER || !throttle_is_key(revert->scope, revert->key) ||
        !parse_int(revert->name, 0, INT32_MAX, &id) || !snapshot_lost(search->snapshot, (int32_t)id))
        return;
    LIST_ADD(search->arena, search->found,
             (Throttle){SCOPE_BROKER, revert->name, revert->key, revert->value, revert, true});
}

ThrottleList orphan_throttles(Arena *arena, const Snapshot *snapshot)
{
    Search search = {.arena = arena, .snapshot = snapshot};
    if (!snapshot_knows(snapshot, PART_REASSIGNMENTS))
        return search.found;

    for (size_t i = 0; i < snapshot->topics.count; i++)
        add_set(&search, SCOPE_TOPIC, i, snapshot->topics.items[i].name, &snapshot->topics.items[i].configs);
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        const Broker *broker = &snapshot->brokers.items[i];
        if (broker->state != BROKER_DOWN)
            add_set(&search, SCOPE_BROKER, i, arena_printf(arena, "%d", broker->id), &broker->configs);
    }
    FOR_EACH (const PendingRevert, revert, snapshot->past.reverts)
        add_pending(&search, revert);
    return search.found;
}

static bool lists_replica(const Config *list, int32_t partition, int32_t broker)
{
    char item[32];
    size_t wanted = (size_t)snprintf(item, sizeof item, "%d:%d", partition, broker);
    for (const char *at = list && list->value ? list->value : ""; *(at += strspn(at, ", "));) {
        size_t length = strcspn(at, ", ");
        if (*at == '*' || (length == wanted && memcmp(at, item, length) == 0))
            return true;
        at += length;
    }
    return false;
}

/* INT64_MAX, which is also Kafka's default, if it is not throttled. */
static int64_t rate_at(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    bool leads = id == partition->leader;
    const Broker *broker = snapshot_broker(snapshot, id);
    int64_t rate =
        broker ? config_number(&broker->configs, leads ? LEADER_THROTTLED_RATE : FOLLOWER_THROTTLED_RATE)
               : UNKNOWN;
    const Config *list = config_find(&partition_topic(snapshot, partition)->configs,
                                     leads ? LEADER_THROTTLED_REPLICAS : FOLLOWER_THROTTLED_REPLICAS);
    return rate != UNKNOWN && lists_replica(list, partition->index, id) ? rate : INT64_MAX;
}

int64_t throttle_on_follower(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    int64_t own = rate_at(snapshot, partition, follower),
            leaders = rate_at(snapshot, partition, partition->leader);
    return MIN_OF(own, leaders) == INT64_MAX ? UNKNOWN : MIN_OF(own, leaders);
}

bool throttle_may_be_hidden(const Snapshot *snapshot, const Partition *partition, int32_t follower)
{
    const Topic *topic = partition_topic(snapshot, partition);
    if (!topic->configs_known)
        return true;
    FOR_EACH_ID (id, IDS(follower, partition->leader)) {
        const Broker *broker = snapshot_broker(snapshot, id);
        const char *key = id == follower ? FOLLOWER_THROTTLED_REPLICAS : LEADER_THROTTLED_REPLICAS;
        if ((!broker || broker->configs.count == 0) &&
            lists_replica(config_find(&topic->configs, key), partition->index, id))
            return true;
    }
    return false;
}
