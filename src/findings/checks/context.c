#include "base/text.h"
#include "findings/checks/checks.h"

/* For each broker, the first broker in its rack, so that racks compare as pointers. NULL if none has one. */
static const Broker **name_racks(const Snapshot *snapshot, Arena *arena)
{
    const Broker **racks = ARENA_ARRAY(arena, const Broker *, snapshot->brokers.count);
    bool any = false;
    for (size_t i = 0; i < snapshot->brokers.count; i++) {
        const char *rack = snapshot->brokers.items[i].rack;
        for (size_t first = 0; !text_is_blank(rack) && !racks[i]; first++)
            if (text_equal(snapshot->brokers.items[first].rack, rack))
                racks[i] = &snapshot->brokers.items[first];
        any = any || racks[i];
    }
    return any ? racks : NULL;
}

static bool in_one_rack(const Snapshot *snapshot, const Broker **racks, const Partition *partition)
{
    const Broker *shared = NULL;
    FOR_EACH_ID (id, partition_replicas(partition)) {
        size_t place = snapshot_broker_place(snapshot, id);
        const Broker *rack = place < snapshot->brokers.count ? racks[place] : NULL;
        if (!rack || (shared && rack != shared))
            return false;
        shared = rack;
    }
    return partition->replica_count > 1;
}

static void classify(CheckContext *context, const Partition *partition, TopicShape *shape)
{
    const Snapshot *snapshot = context->snapshot;
    unsigned flags = partition_flags(snapshot, partition);
    counts_add(&context->counts, flags);
    if (flags & FLAG_OFFLINE)
        LIST_ADD(context->arena, context->offline, partition);
    if (flags & FLAG_UNDER_REPLICATED)
        LIST_ADD(context->arena, context->under_replicated, partition);
    if (flags & (FLAG_OFFLINE | FLAG_UNDER_REPLICATED))
        shape->unhealthy = true;

    if (partition_is_reassigning(partition))
        LIST_ADD(context->arena, context->moving, partition);
    else if (partition_can_prefer(snapshot, partition))
        LIST_ADD(context->arena, context->misled, partition);
}

static void check_topic(CheckContext *context, const Topic *topic, const Broker **racks)
{
    const Snapshot *snapshot = context->snapshot;
    TopicShape *shape = &context->shapes[topic - snapshot->topics.items];
    const Partition *run = snapshot->partitions.items + topic->first;
    Counts usual = {0};
    for (const Partition *partition = run; partition < run + topic->count; partition++) {
        size_t replicas = partition->replica_count;
        if (partition_is_unremarkable(snapshot, partition) && !topic->min_isr_varies) {
            counts_add(&usual, flags_when_led(replicas, replicas, topic->min_isr));
        } else {
            classify(context, partition, shape);
            replicas = partition_wanted_isr(partition);
        }
        if (shape->least_replicas == 0 || replicas < shape->least_replicas)
            shape->least_replicas = replicas;
        shape->one_rack = shape->one_rack || (racks && in_one_rack(snapshot, racks, partition));
    }
    context->counts.partitions += usual.partitions;
    context->counts.under_min_isr += usual.under_min_isr;
    context->counts.at_min_isr += usual.at_min_isr;
}

CheckContext check_context(const Snapshot *snapshot, Arena *arena)
{
    CheckContext context = {.snapshot = snapshot,
                            .arena = arena,
                            .loads = broker_loads_empty(arena, snapshot),
                            .counts = counts_empty(snapshot),
                            .shapes = ARENA_ARRAY(arena, TopicShape, snapshot->topics.count)};
    const Broker **racks = name_racks(snapshot, arena);
    FOR_EACH (const Topic, topic, snapshot->topics) {
        broker_loads_add(&context.loads, snapshot, topic);
        if (topic->count > 0)
            check_topic(&context, topic, racks);
    }
    return context;
}

Finding *check_report(CheckContext *context, Severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding finding = {.kind = context->kind,
                       .severity = severity,
                       .summary = arena_vprintf(context->arena, format, arguments),
                       .doc.arena = context->arena};
    va_end(arguments);
    return LIST_ADD(context->arena, context->findings, finding);
}

Severity check_severity(const CheckContext *context, const PartitionList *partitions)
{
    FOR_EACH (const Partition *, partition, *partitions)
        if (partition_health(context->snapshot, *partition) >= HEALTH_UNDER_MIN_ISR)
            return SEVERITY_CRITICAL;
    return SEVERITY_WARNING;
}

void check_attach(const CheckContext *context, Finding *finding, PartitionList partitions)
{
    finding->partitions = partitions;
    if (partitions.count > 0)
        doc_add(&finding->doc, ROLE_DIM, 0, "%s: %s.",
                one_or_many(partitions.count, "Partition", "Partitions"),
                words_partitions(context->arena, context->snapshot, &partitions));
}
