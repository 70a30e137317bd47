/* Groups that have read past the point where an election truncated a log. */
#include "base/text.h"
#include "model/commit_epoch.h"
#include "model/health.h"
#include "model/survivors.h"

static bool truncation_applies(const Snapshot *snapshot, const Truncation *truncation)
{
    const Topic *topic = snapshot_topic(snapshot, truncation->topic);
    return topic && !uuid_conflict(topic->id, truncation->topic_id);
}

typedef LIST(const Truncation *) Truncations;

/* The truncations with a known offset, by their partition's place in the snapshot. NULL if there are none at
 * all. */
static const Truncations *truncations_of_each(Arena *arena, const Snapshot *snapshot)
{
    Truncations *each =
        snapshot->past.truncations.count ? ARENA_ARRAY(arena, Truncations, snapshot->partitions.count) : NULL;
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations) {
        const Partition *partition = truncated_partition(snapshot, truncation);
        if (each && partition && truncation->offset != UNKNOWN)
            LIST_ADD(arena, each[partition - snapshot->partitions.items], truncation);
    }
    return each;
}

static int64_t lower_of(int64_t a, int64_t b)
{
    return a == UNKNOWN || b == UNKNOWN ? MAX_OF(a, b) : MIN_OF(a, b);
}

/* Of the truncations that a committed offset beyond the log's end may be past. UNKNOWN if there is none. */
static int64_t lowest_truncation(const Snapshot *snapshot, const Truncations *truncations,
                                 const CommittedOffset *commit)
{
    const Partition *partition =
        truncations ? snapshot_partition(snapshot, commit->topic, commit->partition) : NULL;
    if (!partition)
        return UNKNOWN;
    int64_t lowest = UNKNOWN;
    FOR_EACH (const Truncation *, truncation, truncations[partition - snapshot->partitions.items])
        if ((*truncation)->offset <= commit->log_end)
            lowest = lower_of(lowest, (*truncation)->offset);
    return lowest;
}

/* A committed offset, and the lowest truncation that the journal has it as past; or UNKNOWN. */
typedef struct Suspect {
    const Group *group;
    const CommittedOffset *commit;
    int64_t recorded;
} Suspect;

typedef LIST(Suspect) Suspects;

static void add_unmoved(Arena *arena, Suspects *list, const Snapshot *snapshot, const Truncation *truncation,
                        const char *wanted)
{
    FOR_EACH (const GroupOffset, then, truncation->groups) {
        const Group *group = snapshot_group(snapshot, then->group);
        if (!group || (wanted && !text_equal(wanted, group->id)))
            continue;
        const CommittedOffset *commit = group_offset(group, truncation->topic, truncation->partition);
        if (commit && truncation->offset != UNKNOWN && commit->offset == then->committed &&
            commit->offset > truncation->offset)
            LIST_ADD(arena, *list, (Suspect){group, commit, truncation->offset});
    }
}

/* A consumer that tracks epochs notices a truncation as it runs, so a running group's old epoch is stale. */
static bool shows_truncation(const Group *group, const CommittedOffset *commit)
{
    return commit_is_beyond_log(commit) ||
           (commit_truncated_at(commit) != UNKNOWN && !group_is_running(group));
}

static void add_truncated(Arena *arena, Suspects *list, const Group *group)
{
    FOR_EACH (const CommittedOffset, commit, group->commits)
        if (shows_truncation(group, commit))
            LIST_ADD(arena, *list, (Suspect){group, commit, UNKNOWN});
}

/* Both lists of the snapshot are sorted, so a place stands for a name. */
static int compare_suspects(const void *a, const void *b)
{
    const Suspect *first = a, *second = b;
    return first->group != second->group ? COMPARE(first->group, second->group)
                                         : COMPARE(first->commit, second->commit);
}

/* Of several offsets the lowest is taken: reading twice is better than skipping. */
static OffsetPastTruncation offset_past_truncation(const Snapshot *snapshot, const Truncations *truncations,
                                                   const Suspect *suspect)
{
    const CommittedOffset *commit = suspect->commit;
    /* A log that ends before its truncation has been truncated again. */
    bool stands = commit->log_end == UNKNOWN || suspect->recorded <= commit->log_end;
    int64_t by_epoch = commit_truncated_at(commit), by_journal = stands ? suspect->recorded : UNKNOWN;
    int64_t truncation = lower_of(by_journal, by_epoch);
    if (truncation == UNKNOWN)
        truncation = lowest_truncation(snapshot, truncations, commit);
    bool exact = truncation != UNKNOWN;
    int64_t lowest = exact ? truncation : commit->epoch == UNKNOWN ? commit->epoch_end : UNKNOWN;
    int64_t rewind_to = MAX_OF(lowest, commit->log_start);
    return (OffsetPastTruncation){.group = suspect->group->id,
                                  .topic = commit->topic,
                                  .partition = commit->partition,
                                  .committed = commit->offset,
                                  .rewind_to = rewind_to,
                                  .exact = exact,
                                  .journalled = exact && truncation == by_journal,
                                  .epoch_only = suspect->recorded == UNKNOWN && !commit_is_beyond_log(commit),
                                  .skipped = commit->offset - (exact ? rewind_to : commit->log_end)};
}

OffsetsPastTruncation offsets_past_truncation(Arena *arena, const Snapshot *snapshot, const char *group)
{
    Arena scratch = {0};
    Suspects suspects = {0};
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations)
        if (truncation_applies(snapshot, truncation))
            add_unmoved(&scratch, &suspects, snapshot, truncation, group);
    FOR_EACH (const Group, each, snapshot->groups)
        if (!group || text_equal(group, each->id))
            add_truncated(&scratch, &suspects, each);
    LIST_SORT(suspects, compare_suspects);

    OffsetsPastTruncation list = {0};
    const Truncations *truncations = truncations_of_each(&scratch, snapshot);
    for (size_t i = 0; i < suspects.count; i++) {
        Suspect *suspect = &suspects.items[i];
        if (i + 1 < suspects.count && suspect[1].commit == suspect->commit) {
            suspect[1].recorded = lower_of(suspect[1].recorded, suspect->recorded);
            continue;
        }
        /* Retention may have deleted all that the group would have skipped. */
        OffsetPastTruncation ahead = offset_past_truncation(snapshot, truncations, suspect);
        if (ahead.skipped > 0)
            LIST_ADD(arena, list, ahead);
    }
    arena_free(&scratch);
    return list;
}

static GroupOffset *recorded_group(const Truncation *truncation, const char *group)
{
    FOR_EACH (GroupOffset, known, truncation->groups)
        if (text_equal(known->group, group))
            return known;
    return NULL;
}

bool truncation_add_groups(Arena *arena, Truncation *truncation, const Snapshot *snapshot)
{
    bool complete = snapshot_knows(snapshot, PART_GROUPS);
    FOR_EACH (const Group, group, snapshot->groups) {
        const CommittedOffset *commit = group_offset(group, truncation->topic, truncation->partition);
        complete &= !group->error;
        if (!commit || commit->offset <= truncation->offset)
            continue;
        GroupOffset *known = recorded_group(truncation, group->id);
        if (!shows_truncation(group, commit))
            complete &= known || (commit->epoch != UNKNOWN && commit->log_end != UNKNOWN);
        else if (known)
            known->committed = commit->offset;
        else
            LIST_ADD(arena, truncation->groups,
                     (GroupOffset){arena_strdup(arena, group->id), commit->offset});
    }
    return complete;
}

bool group_is_running(const Group *group)
{
    return group->state && !text_equal(group->state, "Empty") && !text_equal(group->state, "Dead");
}

/* Kafka takes Java's hash of the name, which is over UTF-16. */
int32_t group_home(const char *group, size_t count)
{
    uint32_t hash = 0;
    while (*group) {
        uint32_t character = text_next(&group);
        if (character > 0xFFFF) {
            hash = hash * 31 + 0xD800 + ((character - 0x10000) >> 10);
            character = 0xDC00 + (character & 0x3FF);
        }
        hash = hash * 31 + character;
    }
    uint32_t magnitude = (hash > INT32_MAX ? 0U - hash : hash) & INT32_MAX;
    return (int32_t)(magnitude % count);
}

OffsetValidity offset_validity(const Snapshot *snapshot, const Group *group, const CommittedOffset *commit,
                               bool all_seen, IdList restored)
{
    if (shows_truncation(group, commit))
        return OFFSET_PAST_TRUNCATION;
    if (all_seen)
        return OFFSET_VALID;
    const Topic *offsets = snapshot_topic(snapshot, OFFSETS_TOPIC);
    if (!offsets || offsets->count == 0 || restored.count == 0)
        return OFFSET_DOUBTFUL;
    if (!ids_contain(restored, group_home(group->id, offsets->count)))
        return OFFSET_VALID;
    /* It could not commit while it had no coordinator; one that runs may have done so since. */
    return group_is_running(group) ? OFFSET_DOUBTFUL : OFFSET_PAST_TRUNCATION;
}
