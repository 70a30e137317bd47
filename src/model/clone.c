/* Deep copies, so that one snapshot's facts can outlive it in the next. */
#include "model/snapshot.h"

#include <string.h>

/* Moves a list's items into the arena. What they point to is left for the caller. */
#define REHOME(arena, list)                                                                                  \
    ((list).capacity = (list).count,                                                                         \
     (list).items =                                                                                          \
         (list).count ? arena_copy(arena, (list).items, (list).count, sizeof(*(list).items)) : NULL)

static void rehome_text(Arena *arena, const char **text)
{
    *text = arena_strdup(arena, *text);
}

static void rehome_ids(Arena *arena, IdList *list)
{
    *list = list->count ? ids_copy(arena, *list) : (IdList){0};
}

ConfigList configs_clone(Arena *arena, ConfigList configs)
{
    REHOME(arena, configs);
    FOR_EACH (Config, config, configs) {
        rehome_text(arena, &config->key);
        rehome_text(arena, &config->value);
    }
    return configs;
}

ReplicaLogs replica_logs_clone(Arena *arena, ReplicaLogs logs)
{
    REHOME(arena, logs);
    FOR_EACH (ReplicaLog, log, logs) {
        rehome_text(arena, &log->error);
        REHOME(arena, log->epochs);
    }
    return logs;
}

Broker broker_clone(Arena *arena, const Broker *broker)
{
    Broker clone = *broker;
    rehome_text(arena, &clone.host);
    rehome_text(arena, &clone.rack);
    rehome_text(arena, &clone.error);
    REHOME(arena, clone.log_dirs);
    FOR_EACH (LogDir, dir, clone.log_dirs)
        rehome_text(arena, &dir->path);
    clone.configs = configs_clone(arena, clone.configs);
    return clone;
}

Group group_clone(Arena *arena, const Group *group)
{
    Group clone = *group;
    rehome_text(arena, &clone.id);
    rehome_text(arena, &clone.state);
    rehome_text(arena, &clone.error);
    REHOME(arena, clone.commits);
    FOR_EACH (CommittedOffset, commit, clone.commits)
        rehome_text(arena, &commit->topic);
    return clone;
}

static void rehome_node(Arena *arena, QuorumNode *node)
{
    rehome_text(arena, &node->host);
    rehome_text(arena, &node->error);
}

Quorum quorum_clone(Arena *arena, const Quorum *quorum)
{
    Quorum clone = *quorum;
    REHOME(arena, clone.terms);
    REHOME(arena, clone.voters);
    FOR_EACH (QuorumNode, node, clone.voters)
        rehome_node(arena, node);
    REHOME(arena, clone.observers);
    FOR_EACH (QuorumNode, node, clone.observers)
        rehome_node(arena, node);
    return clone;
}

Past past_clone(Arena *arena, const Past *past)
{
    Past clone = *past;
    REHOME(arena, clone.samples);
    REHOME(arena, clone.truncations);
    FOR_EACH (Truncation, truncation, clone.truncations) {
        rehome_text(arena, &truncation->plan);
        rehome_text(arena, &truncation->topic);
        rehome_ids(arena, &truncation->absent);
        rehome_ids(arena, &truncation->rejoined);
        REHOME(arena, truncation->groups);
        FOR_EACH (GroupOffset, offset, truncation->groups)
            rehome_text(arena, &offset->group);
    }
    REHOME(arena, clone.reverts);
    FOR_EACH (PendingRevert, revert, clone.reverts) {
        rehome_text(arena, &revert->plan);
        rehome_text(arena, &revert->name);
        rehome_text(arena, &revert->key);
        rehome_text(arena, &revert->value);
        rehome_text(arena, &revert->earlier);
    }
    REHOME(arena, clone.lag_histories);
    FOR_EACH (LagHistory, history, clone.lag_histories)
        rehome_text(arena, &history->topic);
    REHOME(arena, clone.flaps);
    FOR_EACH (Flap, flap, clone.flaps)
        rehome_text(arena, &flap->topic);
    return clone;
}

HangingTransactions hanging_clone(Arena *arena, HangingTransactions hanging)
{
    rehome_text(arena, &hanging.state.error);
    REHOME(arena, hanging.found);
    FOR_EACH (HangingTransaction, transaction, hanging.found) {
        rehome_text(arena, &transaction->topic);
        rehome_text(arena, &transaction->id);
    }
    return hanging;
}

static PartitionDetail *detail_clone(Arena *arena, const PartitionDetail *detail)
{
    PartitionDetail *clone = arena_copy(arena, detail, 1, sizeof *detail);
    rehome_ids(arena, &clone->eligible);
    rehome_ids(arena, &clone->last_leader);
    rehome_ids(arena, &clone->offline_replicas);
    rehome_ids(arena, &clone->adding);
    rehome_ids(arena, &clone->removing);
    rehome_ids(arena, &clone->observers);
    clone->logs = replica_logs_clone(arena, clone->logs);
    return clone;
}

static void clone_topics(Snapshot *clone, const Snapshot *snapshot)
{
    Arena *arena = &clone->arena;
    clone->topics = snapshot->topics;
    REHOME(arena, clone->topics);
    FOR_EACH (Topic, topic, clone->topics) {
        rehome_text(arena, &topic->name);
        topic->configs = configs_clone(arena, topic->configs);
    }
    clone->partitions = snapshot->partitions;
    REHOME(arena, clone->partitions);
    FOR_EACH (Partition, partition, clone->partitions) {
        snapshot_set_replicas(clone, partition, partition_replicas(partition), partition_isr(partition));
        if (partition->detail)
            partition->detail = detail_clone(arena, partition->detail);
    }
}

Snapshot *snapshot_clone(const Snapshot *snapshot)
{
    Snapshot *clone = snapshot_new(snapshot->source, snapshot->at);
    Arena *arena = &clone->arena;
    clone->cluster_id = arena_strdup(arena, snapshot->cluster_id);
    clone->mode = snapshot->mode;
    clone->migrating = snapshot->migrating;
    clone->controller = snapshot->controller;
    clone->eligible_enabled = snapshot->eligible_enabled;
    clone->frozen = snapshot->frozen;
    clone->zookeeper_down = snapshot->zookeeper_down;
    clone->moves_out_of_view = snapshot->moves_out_of_view;
    FOR_EACH (const char *, gap, snapshot->gaps)
        LIST_ADD(arena, clone->gaps, arena_strdup(arena, *gap));
    for (Part part = 0; part < PART_COUNT; part++) {
        clone->parts[part] = snapshot->parts[part];
        rehome_text(arena, &clone->parts[part].error);
    }
    FOR_EACH (const Broker, broker, snapshot->brokers)
        LIST_ADD(arena, clone->brokers, broker_clone(arena, broker));
    memcpy(clone->broker_hints, snapshot->broker_hints, sizeof clone->broker_hints);
    clone_topics(clone, snapshot);
    FOR_EACH (const Group, group, snapshot->groups)
        LIST_ADD(arena, clone->groups, group_clone(arena, group));
    clone->hanging = hanging_clone(arena, snapshot->hanging);
    clone->quorum = quorum_clone(arena, &snapshot->quorum);
    clone->past = past_clone(arena, &snapshot->past);
    return clone;
}
