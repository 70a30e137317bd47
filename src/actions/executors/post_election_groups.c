/* The groups past a truncation point, read again after the election. A committed offset above that point
 * proves nothing by itself, as the group may have read on through new records. */
#include "actions/executors/post_election.h"

#include "base/string_set.h"
#include "base/text.h"
#include "describe/words.h"
#include "model/health.h"
#include "model/survivors.h"

enum {
    LOADING_PATIENCE = 10000, /* milliseconds for a coordinator that has just been elected */
    LOADING_GAP = 500,
    FRESH = 60000, /* after which a group may have come back, read on, and stopped again */
};

typedef struct GroupCheck {
    Job *job;
    Snapshot *snapshot;
    IdList restored;                /* the partitions of __consumer_offsets that the plan has just elected */
    const GroupOffsetList *commits; /* by the partition's place in the snapshot */
    StringSet past, doubtful;
    int64_t unchecked; /* of this plan's truncations */
} GroupCheck;

static bool is_ours(const Job *job, const TruncationEntry *entry)
{
    return text_equal(entry->truncation.plan, job->plan->id);
}

/* NULL if the truncation is not to be checked. */
static const Partition *partition_of(const GroupCheck *check, const TruncationEntry *entry)
{
    const Truncation *truncation = &entry->truncation;
    bool was_blind = !entry->groups_complete && check->restored.count > 0;
    const Partition *partition =
        snapshot_partition(check->snapshot, truncation->topic, truncation->partition);
    if (!partition || truncation->offset == UNKNOWN || !(is_ours(check->job, entry) || was_blind))
        return NULL;
    return uuid_conflict(partition_topic(check->snapshot, partition)->id, truncation->topic_id) ? NULL
                                                                                                : partition;
}

static bool coordinators_are_up(const Snapshot *snapshot)
{
    const Topic *offsets = snapshot_topic(snapshot, OFFSETS_TOPIC);
    for (size_t i = 0; offsets && i < offsets->count; i++)
        if (partition_is_offline(snapshot, &snapshot->partitions.items[offsets->first + i]))
            return false;
    return true;
}

static void read_groups(const GroupCheck *check, const PartitionList *partitions)
{
    Job *job = check->job;
    Snapshot *snapshot = check->snapshot;
    bool loading = check->restored.count > 0;
    int64_t patience = clock_monotonic() + LOADING_PATIENCE;
    /* A coordinator lists nothing, and reports no error, until it has begun to load. */
    while (job_pause(job, loading ? LOADING_GAP : 0)) {
        snapshot->parts[PART_GROUPS] = (PartState){0};
        collector_read_groups(job->collector, snapshot, partitions, NULL);
        if (!loading || snapshot_knows(snapshot, PART_GROUPS) || !coordinators_are_up(snapshot) ||
            clock_monotonic() >= patience)
            return;
    }
}

static void check_truncation(GroupCheck *check, TruncationEntry entry, const Partition *partition)
{
    Job *job = check->job;
    const Snapshot *snapshot = check->snapshot;
    Truncation *truncation = &entry.truncation;
    StringSet recorded = {0};
    FOR_EACH (const GroupOffset, known, truncation->groups)
        string_set_add(&job->scratch, &recorded, known->group);
    StringList found = {0};
    bool complete = snapshot_knows(snapshot, PART_GROUPS);
    FOR_EACH (const GroupOffset, reader, check->commits[partition - snapshot->partitions.items]) {
        if (reader->committed <= truncation->offset || strings_contain(&entry.rewound, reader->group))
            continue;
        if (string_set_has(&recorded, reader->group)) {
            string_set_add(&job->scratch, &check->past, reader->group);
            continue;
        }
        const Group *group = snapshot_group(snapshot, reader->group);
        const CommittedOffset *commit = group_offset(group, truncation->topic, truncation->partition);
        OffsetValidity validity =
            offset_validity(snapshot, group, commit, entry.groups_complete, check->restored);
        if (validity == OFFSET_PAST_TRUNCATION) {
            LIST_ADD(&job->arena, truncation->groups, (GroupOffset){group->id, commit->offset});
            LIST_ADD(&job->scratch, found, group->id);
            string_set_add(&job->scratch, &check->past, group->id);
        } else if (validity == OFFSET_DOUBTFUL) {
            string_set_add(&job->scratch, &check->doubtful, group->id);
            complete = false;
        }
    }
    if (found.count == 0 && (entry.groups_complete || !complete))
        return;
    entry.groups_complete |= complete;
    job_record_truncation(
        job, &entry,
        found.count ? arena_printf(&job->scratch, "also past the truncation point of %s-%d at offset %s: %s",
                                   truncation->topic, truncation->partition,
                                   fmt_count(truncation->offset).text, words_names(&job->scratch, &found))
                    : NULL);
}

static void tell(const GroupCheck *check)
{
    Job *job = check->job;
    const Snapshot *snapshot = check->snapshot;
    const char *error = snapshot->parts[PART_GROUPS].error;
    if (check->past.list.count > 0)
        job_notice(
            job, LEVEL_CRITICAL,
            "past the truncation point, and can skip new records: %s. Stop each group, and use rewind-group",
            words_names(&job->scratch, &check->past.list));
    if (check->doubtful.list.count > 0)
        job_notice(job, LEVEL_WARNING,
                   "past the truncation point, perhaps only by reading new records: %s. Ask the owners "
                   "whether any were skipped",
                   words_names(&job->scratch, &check->doubtful.list));
    if (!snapshot_knows(snapshot, PART_GROUPS))
        job_notice(job, LEVEL_WARNING, "not every group could be checked against the truncation point: %s",
                   error ? error : "no answer");
    else if (check->unchecked > 0)
        job_notice(job, LEVEL_WARNING, "the groups were not checked on %s: the truncation point is not known",
                   fmt_counted(check->unchecked, "partition").text);
    else if (check->past.list.count + check->doubtful.list.count == 0)
        job_notice(job, LEVEL_INFO, "no group is past the truncation point");
    if (check->restored.count > 0)
        job_notice(job, LEVEL_WARNING,
                   "the groups kept in the elected part of " OFFSETS_TOPIC
                   " may have lost their latest committed offsets, or all: "
                   "check their positions on every topic");
}

void post_election_groups(Job *job, Snapshot *snapshot, const TruncationEntries *truncations)
{
    GroupCheck check = {.job = job, .snapshot = snapshot};
    FOR_EACH (const TruncationEntry, entry, *truncations)
        if (is_ours(job, entry) && text_equal(entry->truncation.topic, OFFSETS_TOPIC) &&
            clock_wall() - entry->truncation.at < FRESH)
            check.restored = ids_with(&job->scratch, check.restored, entry->truncation.partition);
    PartitionList partitions = {0};
    FOR_EACH (const TruncationEntry, entry, *truncations) {
        const Partition *partition = partition_of(&check, entry);
        if (partition)
            LIST_ADD(&job->scratch, partitions, partition);
        else
            check.unchecked += is_ours(job, entry);
    }
    read_groups(&check, &partitions);
    check.commits = group_offsets_on_each(&job->scratch, snapshot);
    FOR_EACH (const TruncationEntry, entry, *truncations) {
        const Partition *partition = partition_of(&check, entry);
        if (partition && !job->halted)
            check_truncation(&check, *entry, partition);
    }
    if (!job->halted)
        tell(&check);
}
