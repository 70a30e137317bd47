#include "model/min_isr.h"

#include "base/parse.h"
#include "base/text.h"
#include "model/health.h"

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
                            "lead it with no loss (its ELR: %s); bring those brokers back, or use "
                            "elect-unclean, and change min ISR once it has a leader",
                            partition_name(arena, snapshot, partition), replicas);
    }
    return NULL;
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

bool min_isr_is_owed(const Snapshot *snapshot, const Debt *debt)
{
    if (debt->scope != SCOPE_TOPIC || !text_equal(debt->key, MIN_ISR_KEY))
        return false;
    const Topic *topic = snapshot_topic(snapshot, debt->name);
    if (!topic)
        return snapshot->gaps.count > 0;
    int32_t earlier = min_isr_when_set_to(snapshot, debt->earlier);
    if (earlier == UNKNOWN)
        return topic->min_isr <= min_isr_when_set_to(snapshot, debt->value);
    return topic->min_isr < earlier;
}
