#include "model/min_isr.h"

#include "base/parse.h"
#include "base/text.h"
#include "model/health.h"
#include "model/survivors.h"

const char *min_isr_hazard(Arena *arena, const Snapshot *snapshot, const Topic *topic)
{
    for (size_t i = 0; i < topic->count; i++) {
        const Partition *partition = &snapshot->partitions.items[topic->first + i];
        const PartitionDetail *detail = partition_detail(partition);
        bool unread = snapshot->eligible_enabled && !detail->eligible_known;
        if (!partition_is_offline(snapshot, partition) || (detail->eligible.count == 0 && !unread))
            continue;
        const char *replicas = unread ? "they could not be read" : fmt_ids(detail->eligible).text;
        return arena_printf(arena,
                            "%s is offline, and any change of min ISR makes Kafka forget which replicas can "
                            "lead it with no loss (its ELR: %s); bring those brokers back, or give "
                            "up records with %s, and change min ISR once it has a leader",
                            partition_name(arena, snapshot, partition), replicas,
                            partition_has_live_replica(snapshot, partition) ? "elect-unclean"
                                                                            : "restart-empty");
    }
    return NULL;
}

MinIsrEffect min_isr_effect(const Snapshot *snapshot, const Partition *partition, int32_t wanted)
{
    if (partition_is_offline(snapshot, partition))
        return MIN_ISR_OFFLINE;
    int32_t in_sync = partition->isr_count, present = partition_min_isr(snapshot, partition);
    bool all_in_sync = in_sync >= partition->replica_count, blocked_now = in_sync < MAX_OF(present, 1);
    if (all_in_sync && (int64_t)partition_wanted_isr(partition) < wanted)
        return MIN_ISR_TOO_FEW_REPLICAS;
    if (in_sync < wanted)
        return blocked_now ? MIN_ISR_STILL_BLOCKS : MIN_ISR_BLOCKS;
    if (blocked_now)
        return all_in_sync ? MIN_ISR_FREES_BEFORE_3_7 : MIN_ISR_FREES;
    return in_sync == wanted && wanted > present ? MIN_ISR_NO_MARGIN : MIN_ISR_NO_EFFECT;
}

int64_t min_isr_would_block(const Snapshot *snapshot, const Topic *topic, int32_t wanted)
{
    int64_t count = 0;
    for (size_t i = topic->first; i < topic->first + topic->count; i++)
        count += min_isr_effect(snapshot, &snapshot->partitions.items[i], wanted) == MIN_ISR_BLOCKS;
    return count;
}

static int32_t number_in(const char *value)
{
    int64_t number;
    return parse_int(value, 1, INT32_MAX, &number) ? (int32_t)number : UNKNOWN;
}

int32_t min_isr_when_set_to(const Snapshot *snapshot, const char *value)
{
    if (value)
        return number_in(value);
    int32_t highest = UNKNOWN;
    FOR_EACH (const Broker, broker, snapshot->brokers) {
        const Config *config = config_find(&broker->configs, MIN_ISR_KEY);
        if (config)
            highest = MAX_OF(highest, number_in(config->value));
    }
    return highest;
}

/* With ELR, Kafka keeps one default for the whole cluster. Saved text does not show the source. */
static bool depends_on_leader(const Snapshot *snapshot, const Topic *topic)
{
    return topic->min_isr != UNKNOWN && !snapshot->eligible_enabled && topic->min_isr_source != CONFIG_OWN &&
           topic->min_isr_source != CONFIG_UNKNOWN;
}

int32_t min_isr_led_by(const Snapshot *snapshot, const Topic *topic, int32_t leader)
{
    /* A broker that is down cannot be asked, and is taken to be like the others. */
    if (!depends_on_leader(snapshot, topic) || !snapshot_lists(snapshot, leader))
        return topic->min_isr;
    const Config *config = config_find(&snapshot_broker(snapshot, leader)->configs, MIN_ISR_KEY);
    return config ? number_in(config->value) : UNKNOWN;
}

void min_isr_settle(Snapshot *snapshot)
{
    const Config *highest = NULL;
    bool differ = false;
    FOR_EACH (const Broker, broker, snapshot->brokers) {
        const Config *config = config_find(&broker->configs, MIN_ISR_KEY);
        if (!config)
            continue;
        differ |= highest && !text_equal(config->value, highest->value);
        if (!highest || number_in(config->value) > number_in(highest->value))
            highest = config;
    }
    FOR_EACH (Topic, topic, snapshot->topics) {
        topic->min_isr_varies = differ && depends_on_leader(snapshot, topic);
        if (topic->min_isr_varies) {
            topic->min_isr = number_in(highest->value);
            topic->min_isr_source = highest->source == CONFIG_OWN ? CONFIG_CLUSTER : highest->source;
        }
    }
}

bool min_isr_needs_revert(const Snapshot *snapshot, const PendingRevert *revert)
{
    if (revert->scope != SCOPE_TOPIC || !text_equal(revert->key, MIN_ISR_KEY))
        return false;
    const Topic *topic = snapshot_topic(snapshot, revert->name);
    if (!topic)
        return snapshot->gaps.count > 0;
    int32_t earlier = min_isr_when_set_to(snapshot, revert->earlier);
    if (earlier == UNKNOWN)
        return topic->min_isr <= min_isr_when_set_to(snapshot, revert->value);
    return topic->min_isr < earlier;
}
