/* What the planners share: the partitions that an intent names, and the checks on them. */
#pragma once

#include "actions/plan/action.h"
#include "actions/runner/history.h"

/* Those of --topic and --partition, or of --only, or else all, by topic and index. `wanted`, if given,
 * narrows them, except that a partition named by --partition is always a target, so that it gets an answer.
 */
PartitionList targets_of(Arena *arena, const Intent *intent, const Snapshot *snapshot,
                         bool (*wanted)(const Snapshot *, const Partition *));
/* An Action.check: --only names no single partitions. */
bool targets_are_topics(const Intent *intent, Error *error);
/* For undo: the partition of a row that `run` may have changed. NULL if it did not; or if that partition is
 * gone, and `plan` then skips it. */
const Partition *targets_changed(Plan *plan, const Snapshot *snapshot, const Run *run, size_t index);

/* Whether the snapshot has this topic, and this partition unless that is UNKNOWN. Fails with
 * STATUS_BAD_INPUT, or with STATUS_REFUSED if the topic may only be hidden. */
bool targets_check_name(const Snapshot *snapshot, const char *name, int32_t partition, Error *error);
/* Why a part of the snapshot is not known. */
const char *targets_why_unknown(const Snapshot *snapshot, Part part);
/* Kafka mishandles a new replica list for a partition that is being reassigned, so a planner that writes one
 * must know the running reassignments. Fails with STATUS_REFUSED. */
bool targets_need_reassignments(const Snapshot *snapshot, Error *error);
