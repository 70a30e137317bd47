#include "simulation.h"

#include "../unit.h"
#include "actions/actions.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/min_isr.h"
#include "model/replication.h"
#include "model/seen_logs.h"

#include <stdlib.h>

static const char *const topic_names[SIM_TOPICS] = {"a", "b", "c", "d"};

Simulation *sim_new(uint64_t seed, ControllerVersion version, bool keeps_elr, int brokers)
{
    Simulation *sim = xcalloc(1, sizeof *sim);
    sim->dice = seed;
    sim->version = version;
    sim->keeps_elr = keeps_elr;
    sim->now = 1;
    for (int id = 1; id <= brokers; id++)
        sim->brokers[id] = (SimBroker){.exists = true, .runs = true};
    return sim;
}

void sim_free(Simulation *sim)
{
    arena_free(&sim->arena);
    buf_free(&sim->story);
    free(sim);
}

int sim_roll(Simulation *sim, int sides)
{
    sim->dice = sim->dice * 6364136223846793005U + 1442695040888963407U;
    return (int)((sim->dice >> 33) % (uint64_t)sides);
}

void sim_tell(Simulation *sim, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_printf(&sim->story, "%s; ", arena_vprintf(&sim->arena, format, arguments));
    va_end(arguments);
}

void sim_add_partition(Simulation *sim, int topic, IdList replicas, int32_t min_isr, bool unclean)
{
    SimPartition *partition = &sim->partitions[sim->count++];
    partition->topic = topic;
    partition->index = topic < sim->topic_count ? partition[-1].index + 1 : 0;
    sim->topic_count = topic + 1;
    replicas = ids_copy(&sim->arena, replicas);
    partition->state = (PartitionState){.version = sim->version,
                                        .keeps_elr = sim->keeps_elr,
                                        .replicas = replicas,
                                        .leader = replicas.ids[0],
                                        .isr = replicas,
                                        .last_leader = NO_NODE,
                                        .min_isr = min_isr,
                                        .unclean_enabled = unclean};
}

SimPartition *sim_partition(Simulation *sim, const char *topic, int32_t index)
{
    FOR_EACH_SIM_PARTITION(each, sim)
    if (each->index == index && text_equal(topic_names[each->topic], topic))
        return each;
    abort();
}

/* The controller, and the logs */

static bool serves(const Simulation *sim, const SimPartition *partition, int32_t broker)
{
    return sim->brokers[broker].runs && !ids_contain(partition->state.failed, broker);
}

static void truncate_followers(const Simulation *sim, SimPartition *partition)
{
    if (partition->state.leader == NO_NODE)
        return;
    const SimLog *leader = &partition->logs[partition->state.leader];
    FOR_EACH_ID (id, partition->state.replicas) {
        SimLog *log = &partition->logs[id];
        int shared = 0;
        while (shared < MIN_OF(log->count, leader->count) &&
               log->records[shared].id == leader->records[shared].id)
            shared++;
        if (serves(sim, partition, id))
            log->count = shared;
    }
}

void sim_event(Simulation *sim, SimPartition *partition, ControllerEvent event)
{
    PartitionState before = partition->state;
    before.min_isr_cap = partition->index ? partition[-partition->index].state.replicas.count : 0;
    FOR_EACH_ID (id, event.target)
        if (!sim->brokers[id].runs)
            event.target_fenced = ids_with(&sim->arena, event.target_fenced, id);
    event.target = ids_copy(&sim->arena, event.target);
    partition->state = controller_step(&sim->arena, &before, event).state;

    bool shrank = sim->version == CONTROLLER_ZOOKEEPER && !ids_subset(before.isr, partition->state.isr);
    bool removed = !ids_subset(before.replicas, partition->state.replicas);
    partition->epoch += before.leader != partition->state.leader || shrank || removed;
    FOR_EACH_ID (id, before.replicas)
        if (!ids_contain(partition->state.replicas, id))
            partition->logs[id].count = 0;
    truncate_followers(sim, partition);
}

static void tell_all(Simulation *sim, ControllerEventKind kind, int32_t broker)
{
    FOR_EACH_SIM_PARTITION(each, sim)
    sim_event(sim, each, (ControllerEvent){.kind = kind, .broker = broker});
}

static void report_disk(Simulation *sim, SimPartition *partition, int32_t broker)
{
    if (ids_contain(partition->state.unreported, broker) && sim->brokers[broker].runs)
        sim_event(sim, partition, (ControllerEvent){.kind = EVENT_REPORT_DISK, .broker = broker});
}

static void settle(Simulation *sim, SimPartition *partition)
{
    IdList replicas = partition->state.replicas;
    FOR_EACH_ID (id, replicas)
        report_disk(sim, partition, id);
    FOR_EACH_ID (id, replicas) {
        const PartitionState *state = &partition->state;
        if (state->leader == NO_NODE || !controller_can_elect(state, id) || ids_contain(state->isr, id))
            continue;
        partition->logs[id] = partition->logs[state->leader];
        sim_event(sim, partition, (ControllerEvent){.kind = EVENT_EXPAND_ISR, .broker = id});
    }
}

void sim_settle(Simulation *sim)
{
    FOR_EACH_SIM_PARTITION(each, sim)
    settle(sim, each);
}

void sim_write(Simulation *sim, SimPartition *partition)
{
    const PartitionState *state = &partition->state;
    if (state->leader == NO_NODE || state->isr.count < MIN_OF((size_t)state->min_isr, state->replicas.count))
        return;
    for (int left = 1 + sim_roll(sim, 3); left > 0; left--) {
        SimRecord record = {(int16_t)partition->epoch, ++sim->last_id};
        FOR_EACH_ID (id, state->isr)
            if (partition->logs[id].count < SIM_RECORDS)
                partition->logs[id].records[partition->logs[id].count++] = record;
    }
}

void sim_stop(Simulation *sim, int32_t broker, bool crash)
{
    assert_true(sim->brokers[broker].runs);
    sim_tell(sim, "%s %d", crash ? "crash" : "stop", broker);
    sim->brokers[broker].runs = false;
    sim->brokers[broker].crashed = crash;
    tell_all(sim, EVENT_FENCE, broker);
}

void sim_wipe(Simulation *sim, int32_t broker)
{
    sim_tell(sim, "wipe %d", broker);
    sim->brokers[broker].new_disk = true;
    FOR_EACH_SIM_PARTITION(each, sim)
    each->logs[broker].count = 0;
}

void sim_start(Simulation *sim, int32_t broker)
{
    SimBroker *own = &sim->brokers[broker];
    assert_false(own->runs);
    sim_tell(sim, "start %d", broker);
    tell_all(sim,
             own->new_disk  ? EVENT_REGISTER_NEW_DISK
             : own->crashed ? EVENT_REGISTER_CRASHED
                            : EVENT_REGISTER_CLEAN,
             broker);
    *own = (SimBroker){.exists = true, .runs = true};
    int order = sim_roll(sim, 3);
    FOR_EACH_SIM_PARTITION(each, sim)
    {
        if (order == 0)
            report_disk(sim, each, broker);
        sim_event(sim, each, (ControllerEvent){.kind = EVENT_UNFENCE, .broker = broker});
        if (order == 1)
            report_disk(sim, each, broker);
    }
}

/* Snapshots */

static ReplicaLog read_log(Arena *arena, const SimLog *log, int32_t broker)
{
    ReplicaLog read = {broker, UNKNOWN, 0, log->count, UNKNOWN, .size = log->count};
    for (int end = log->count; end > 0; end--)
        if (end == log->count || log->records[end - 1].epoch != log->records[end].epoch)
            LIST_ADD(arena, read.epochs, (EpochEnd){log->records[end - 1].epoch, end});
    if (log->count > 0)
        read.last_epoch = read.epochs.items[0].epoch;
    return read;
}

void sim_read_logs(Simulation *sim, Snapshot *snapshot, PartitionList partitions)
{
    FOR_EACH (const Partition *, partition, partitions) {
        const SimPartition *own = &sim->partitions[*partition - snapshot->partitions.items];
        ReplicaLogs logs = {0};
        FOR_EACH_ID (id, own->state.replicas)
            if (serves(sim, own, id))
                LIST_ADD(&snapshot->arena, logs, read_log(&snapshot->arena, &own->logs[id], id));
        snapshot_edit_detail(snapshot, *partition)->logs = logs;
    }
}

static void add_topic(Snapshot *snapshot, const SimPartition *first)
{
    Arena *arena = &snapshot->arena;
    Topic *topic = snapshot_add_topic(snapshot, topic_names[first->topic], (Uuid){{1}});
    topic->min_isr = first->state.min_isr;
    topic->min_isr_source = CONFIG_OWN;
    topic->configs_known = true;
    LIST_ADD(arena, topic->configs,
             (Config){MIN_ISR_KEY, arena_printf(arena, "%d", topic->min_isr), CONFIG_OWN});
    if (first->state.unclean_enabled)
        LIST_ADD(arena, topic->configs, (Config){"unclean.leader.election.enable", "true", CONFIG_OWN});
}

static void add_partition(Snapshot *snapshot, const SimPartition *own)
{
    const PartitionState *state = &own->state;
    Partition *partition =
        snapshot_add_partition(snapshot, own->index, state->leader, state->replicas, state->isr);
    partition->leader_epoch = own->epoch;
    IdList offline = ids_union(&snapshot->arena, state->failed, state->unreported);
    if (state->leader != NO_NODE && offline.count + state->adding.count + state->removing.count == 0)
        return;
    PartitionDetail *detail = snapshot_edit_detail(snapshot, partition);
    detail->offline_replicas = offline;
    detail->adding = state->adding;
    detail->removing = state->removing;
    detail->eligible_known = state->leader == NO_NODE;
    detail->eligible = detail->eligible_known ? state->elr : (IdList){0};
    if (state->last_leader != NO_NODE)
        detail->last_leader = ids_copy(&snapshot->arena, IDS(state->last_leader));
}

static void fill_past(Simulation *sim, Snapshot *snapshot)
{
    FOR_EACH (Truncation, truncation, sim->past.truncations) {
        const PartitionState *state = &sim_partition(sim, truncation->topic, truncation->partition)->state;
        FOR_EACH_ID (id, truncation->absent)
            if (sim->brokers[id].runs && (ids_contain(state->isr, id) || !ids_contain(state->replicas, id)))
                truncation->rejoined = ids_with(&sim->arena, truncation->rejoined, id);
    }
    snapshot->past = sim->past;
    FOR_EACH_SIM_PARTITION(each, sim)
    {
        if (seen_logs_say_nothing(&each->seen))
            continue;
        each->seen = seen_logs_now(&sim->arena, snapshot, &snapshot->partitions.items[each - sim->partitions],
                                   each->seen);
        if (!seen_logs_say_nothing(&each->seen))
            LIST_ADD(&snapshot->arena, snapshot->past.seen_logs, each->seen);
    }
}

Snapshot *sim_scan(Simulation *sim)
{
    Snapshot *snapshot = snapshot_new(SOURCE_CLUSTER, ++sim->now);
    snapshot->cluster_id = "simulation";
    snapshot->mode = sim->version == CONTROLLER_ZOOKEEPER ? MODE_ZOOKEEPER : MODE_KRAFT;
    snapshot->eligible_enabled = sim->keeps_elr;
    for (Part part = 0; part < PART_COUNT; part++)
        snapshot->parts[part].at = sim->now;
    for (int32_t id = 1; id <= SIM_BROKERS; id++) {
        if (!sim->brokers[id].runs)
            continue;
        Broker *broker = snapshot_add_broker(snapshot, id, BROKER_UP);
        LIST_ADD(&snapshot->arena, broker->log_dirs,
                 (LogDir){"/1", false, UNKNOWN, UNKNOWN, .logs = UNKNOWN});
        if (sim->brokers[id].failed_dir)
            LIST_ADD(&snapshot->arena, broker->log_dirs,
                     (LogDir){"/2", true, UNKNOWN, UNKNOWN, .logs = UNKNOWN});
    }
    FOR_EACH_SIM_PARTITION(each, sim)
    {
        if (each->index == 0)
            add_topic(snapshot, each);
        add_partition(snapshot, each);
    }
    snapshot_index(snapshot, BROKER_DOWN);

    PartitionList offline = {0};
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition->leader == NO_NODE)
            LIST_ADD(&snapshot->arena, offline, partition);
    sim_read_logs(sim, snapshot, offline);
    fill_past(sim, snapshot);
    return snapshot;
}

void sim_remember(Simulation *sim, SeenLogsList list)
{
    SeenLogsList kept = past_clone(&sim->arena, &(Past){.seen_logs = list}).seen_logs;
    FOR_EACH (const SeenLogs, seen, kept)
        sim_partition(sim, seen->topic, seen->partition)->seen = *seen;
}

/* Plans */

static void reassign(Simulation *sim, SimPartition *partition, IdList target)
{
    sim_event(sim, partition, (ControllerEvent){.kind = EVENT_REASSIGN, .target = target});
}

static void elect(Simulation *sim, SimPartition *partition, const PlanRow *row)
{
    bool was_moving = row->adding.count + row->removing.count > 0;
    if (row->leader != row->default_pick || (was_moving && !ids_start_with(row->before, row->replicas)))
        reassign(sim, partition, ids_union(&sim->arena, IDS(row->leader), row->replicas));
    sim_event(sim, partition, (ControllerEvent){.kind = EVENT_ELECT_UNCLEAN});
    if (partition->state.leader != row->leader)
        fail_msg("%s-%d got leader %d, not %d: %s", row->topic, row->partition, partition->state.leader,
                 row->leader, sim->story.data);

    Truncation truncation = {"plan", topic_names[partition->topic], .partition = partition->index,
                             .at = ++sim->now, .offset = partition->logs[row->leader].count};
    FOR_EACH_ID (id, row->before)
        if (!plan_row_candidate(row, id))
            truncation.absent = ids_with(&sim->arena, truncation.absent, id);
    LIST_ADD(&sim->arena, sim->past.truncations, truncation);
    if (!ids_contain(row->before, row->leader))
        settle(sim, partition);
    if (!was_moving && !ids_equal(partition->state.replicas, row->replicas))
        reassign(sim, partition, row->replicas);
}

static void note_revert(Simulation *sim, const char *topic, const char *key, const char *value,
                        const char *earlier)
{
    Arena *arena = &sim->arena;
    LIST_ADD(arena, sim->past.reverts,
             (PendingRevert){arena_printf(arena, "%d", (int)sim->now), SCOPE_TOPIC,
                             arena_strdup(arena, topic), key, arena_strdup(arena, value),
                             arena_strdup(arena, earlier), .at = sim->now});
}

static void set_min_isr(Simulation *sim, const char *topic, const char *value)
{
    ControllerEvent event = {.kind = EVENT_SET_MIN_ISR, .value = (int32_t)strtol(value, NULL, 10)};
    FOR_EACH_SIM_PARTITION(each, sim)
    if (text_equal(topic_names[each->topic], topic))
        sim_event(sim, each, event);
}

void sim_apply(Simulation *sim, const Plan *plan)
{
    FOR_EACH (const PlanConfig, config, plan->configs) {
        note_revert(sim, config->name, MIN_ISR_KEY, config->value, config->before);
        set_min_isr(sim, config->name, config->value);
    }
    FOR_EACH (const PlanRow, row, plan->rows) {
        SimPartition *partition = sim_partition(sim, row->topic, row->partition);
        size_t factor = row->before.count - row->removing.count;
        if (plan->loses_data) {
            elect(sim, partition, row);
        } else if (plan->action == &elect_preferred_action) {
            sim_event(sim, partition, (ControllerEvent){.kind = EVENT_ELECT_PREFERRED});
        } else if (plan->action == &cancel_moves_action) {
            sim_event(sim, partition, (ControllerEvent){.kind = EVENT_CANCEL});
        } else {
            reassign(sim, partition, row->replicas);
            settle(sim, partition);
        }
        bool drops = plan->action == &evacuate_action || plan->action == &restart_empty_action;
        if (drops && row->replicas.count < factor)
            note_revert(sim, row->topic, REPLICATION_KEY, "1", arena_printf(&sim->arena, "%zu", factor));
    }
}

void sim_undo(Simulation *sim, const char *plan)
{
    size_t kept = 0, before = sim->past.reverts.count;
    FOR_EACH (PendingRevert, revert, sim->past.reverts) {
        if (text_equal(revert->plan, plan))
            set_min_isr(sim, revert->name, revert->earlier);
        else
            sim->past.reverts.items[kept++] = *revert;
    }
    assert_true(kept < before);
    sim->past.reverts.count = kept;
}
