#include "actions/executors/found_rates.h"

#include "actions/executors/throttle_list.h"
#include "actions/runner/configs.h"
#include "base/text.h"
#include "model/throttles.h"

/* After its last reassignment, a tool takes a moment to remove its rates or to start its next batch. */
#define OWNER_PATIENCE SECONDS(10)

static const char *const list_keys[] = {LEADER_THROTTLED_REPLICAS, FOLLOWER_THROTTLED_REPLICAS};

const FoundRate *found_rate(const Job *job, const char *broker, const char *key, const char *value)
{
    const FoundRate *latest = NULL;
    FOR_EACH (const FoundRate, found, job->run->record->found_rates)
        if (text_equal(found->broker, broker) && text_equal(found->key, key) &&
            text_equal(found->value, value))
            latest = found;
    return latest;
}

bool found_rate_has_owner(const FoundRate *found)
{
    return found && (found->in_use || found->topics.count > 0);
}

/* One for each of the snapshot's partitions: whether it is being reassigned, and not by this plan. */
static const bool *mark_external(Job *job, const Snapshot *snapshot)
{
    bool *external = ARENA_ARRAY(&job->scratch, bool, snapshot->partitions.count);
    for (size_t i = 0; i < snapshot->partitions.count; i++)
        external[i] = partition_is_reassigning(&snapshot->partitions.items[i]);
    for (size_t i = 0; i < job->plan->rows.count; i++) {
        const PlanRow *row = &job->plan->rows.items[i];
        const RowRecord *record = &job->run->record->rows[i];
        const Partition *own =
            record->made && !record->closed ? snapshot_partition(snapshot, row->topic, row->partition) : NULL;
        if (own)
            external[own - snapshot->partitions.items] = false;
    }
    return external;
}

bool others_are_moving(Job *job, const Snapshot *snapshot)
{
    const bool *external = mark_external(job, snapshot);
    for (size_t i = 0; i < snapshot->partitions.count; i++)
        if (external[i])
            return true;
    return snapshot->moves_out_of_view;
}

/* A topic's list of throttled replicas without the plan's own items; NULL if that leaves nothing. */
static const char *others_items(Job *job, const Topic *topic, const char *key)
{
    const Config *list = config_find(&topic->configs, key);
    if (!list || text_is_blank(list->value))
        return NULL;
    const PendingRevert *revert = configs_pending(job, topic->name, key);
    const char *own = revert ? revert->value : NULL;
    return throttle_list_edit(&job->scratch, list->value, own, NULL, &(StringList){0}).value;
}

/* A "*" is a permanent config: tools list the replicas that they move. */
static bool others_list_replicas(Job *job, const Topic *topic)
{
    for (size_t i = 0; i < COUNT_OF(list_keys); i++) {
        const char *items = others_items(job, topic, list_keys[i]);
        if (items && !text_equal(items, "*"))
            return true;
    }
    return false;
}

static bool others_throttle(Job *job, const Topic *topic)
{
    return others_items(job, topic, list_keys[0]) || others_items(job, topic, list_keys[1]);
}

bool others_use_rate(Job *job, const Snapshot *snapshot, const char *broker, const char *key)
{
    const char *list_key =
        text_equal(key, LEADER_THROTTLED_RATE) ? LEADER_THROTTLED_REPLICAS : FOLLOWER_THROTTLED_REPLICAS;
    const bool *external = mark_external(job, snapshot);
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        if (!external[partition - snapshot->partitions.items])
            continue;
        const char *items = others_items(job, partition_topic(snapshot, partition), list_key);
        const char *item = arena_printf(&job->scratch, "%d:%s", partition->index, broker);
        if (!text_equal(items, "*") &&
            throttle_list_covers(&job->scratch, items, &(StringList){.items = &item, .count = 1}))
            return true;
    }
    return false;
}

static bool has_external(const Topic *topic, const bool *external)
{
    for (size_t i = topic->first; i < topic->first + topic->count; i++)
        if (external[i])
            return true;
    return false;
}

FoundRate found_rates_users(Job *job, const Snapshot *snapshot)
{
    const bool *external = mark_external(job, snapshot);
    StringList idle = {0}, permanent = {0};
    bool for_a_reassignment = snapshot->moves_out_of_view;
    FOR_EACH (const Topic, topic, snapshot->topics) {
        bool moving = has_external(topic, external), listed = others_list_replicas(job, topic);
        if (moving && (listed || !topic->configs_known))
            for_a_reassignment = true;
        else if (moving && others_throttle(job, topic))
            LIST_ADD(&job->scratch, permanent, arena_strdup(&job->scratch, topic->name));
        else if (listed)
            LIST_ADD(&job->scratch, idle, arena_strdup(&job->scratch, topic->name));
    }
    if (for_a_reassignment)
        return (FoundRate){.in_use = true};
    return (FoundRate){.in_use = permanent.count > 0, .topics = permanent.count > 0 ? permanent : idle};
}

static const char *describe(Job *job, const ConfigChanges *rates, bool in_use)
{
    Buf text = {0};
    const ConfigChange *first = &rates->items[0];
    buf_printf(&text, "somebody else has set %s of broker %s to %s", first->key, first->name, first->value);
    if (rates->count > 1)
        buf_printf(&text, ", and %s", fmt_counted((int64_t)rates->count - 1, "more rate").text);
    if (in_use)
        buf_puts(&text, "; another reassignment is running, so this plan shares that rate until it ends, or "
                        "until you give one with `kmedic control throttle RATE`");
    return buf_finish(&text, &job->scratch);
}

bool found_rates_record(Job *job, const ConfigChanges *rates)
{
    Snapshot *snapshot = job_scan(job, PART_BIT(PART_REASSIGNMENTS) | PART_BIT(PART_TOPIC_CONFIGS), NULL);
    if (!snapshot)
        return false;
    FoundRate users = found_rates_users(job, snapshot);
    snapshot_release(snapshot);
    if (users.in_use)
        job->others_moving_at = clock_monotonic();

    JsonWriter json;
    job_begin(job, &json, ENTRY_NOTICE, users.in_use ? LEVEL_WARNING : LEVEL_INFO,
              describe(job, rates, users.in_use));
    json_begin_array(&json, "found_rates");
    FOR_EACH (const ConfigChange, rate, *rates) {
        json_begin_object(&json, NULL);
        json_put_string(&json, "broker", rate->name);
        json_put_string(&json, "key", rate->key);
        json_put_string(&json, "value", rate->value);
        json_put_bool(&json, "in_use", users.in_use);
        json_put_strings(&json, "topics", &users.topics);
        json_end_object(&json);
    }
    json_end_array(&json);
    return job_record(job, &json);
}

bool found_rate_is_shared(Job *job, const FoundRate *found)
{
    if (!found || !found->in_use)
        return false;
    if (others_are_moving(job, job->snapshot))
        job->others_moving_at = clock_monotonic();
    return job->others_moving_at && clock_monotonic() - job->others_moving_at < OWNER_PATIENCE;
}

bool found_rate_is_wanted(Job *job, const FoundRate *found, const Snapshot *snapshot)
{
    if (!found_rate_has_owner(found))
        return true;
    bool users_unseen = snapshot->moves_out_of_view ||
                        (!snapshot_knows(snapshot, PART_TOPIC_CONFIGS) && others_are_moving(job, snapshot));
    if (users_unseen || others_use_rate(job, snapshot, found->broker, found->key))
        return true;
    FOR_EACH (const char *, name, found->topics) {
        const Topic *topic = snapshot_topic(snapshot, *name);
        if (topic && topic->configs_known && !others_throttle(job, topic))
            return false;
    }
    return found->topics.count > 0;
}
