/* The groups past a cut, read again after the election. A commit above the cut does not convict a group by
 * itself, as it may have read on through new records. */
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

typedef struct Inquiry {
    Job *job;
    Snapshot *snapshot;
    IdList restored;                /* the partitions of __consumer_offsets that the plan has just elected */
    const GroupOffsetList *commits; /* by the partition's place in the snapshot */
    StringSet past, doubtful;
    int64_t unchecked; /* of this plan's cuts */
} Inquiry;

static bool is_ours(const Job *job, const TruncationEntry *record)
{
    return text_equal(record->truncation.plan, job->plan->id);
}

/* NULL if the cut is not to be checked. */
static const Partition *partition_of(const Inquiry *inquiry, const TruncationEntry *record)
{
    const Truncation *truncation = &record->truncation;
    bool was_blind = !record->groups_complete && inquiry->restored.count > 0;
    const Partition *partition =
        snapshot_partition(inquiry->snapshot, truncation->topic, truncation->partition);
    if (!partition || truncation->offset == UNKNOWN || !(is_ours(inquiry->job, record) || was_blind))
        return NULL;
    return uuid_conflict(partition_topic(inquiry->snapshot, partition)->id, truncation->topic_id) ? NULL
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

static void read_groups(const Inquiry *inquiry, const PartitionList *partitions)
{
    Job *job = inquiry->job;
    Snapshot *snapshot = inquiry->snapshot;
    bool loading = inquiry->restored.count > 0;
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

static void check_truncation(Inquiry *inquiry, TruncationEntry record, const Partition *partition)
{
    Job *job = inquiry->job;
    const Snapshot *snapshot = inquiry->snapshot;
    Truncation *truncation = &record.truncation;
    StringSet recorded = {0};
    FOR_EACH (const GroupOffset, known, truncation->groups)
        string_set_add(&job->scratch, &recorded, known->group);
    StringList found = {0};
    bool complete = snapshot_knows(snapshot, PART_GROUPS);
    FOR_EACH (const GroupOffset, reader, inquiry->commits[partition - snapshot->partitions.items]) {
        if (reader->committed <= truncation->offset || strings_contain(&record.rewound, reader->group))
            continue;
        if (string_set_has(&recorded, reader->group)) {
            string_set_add(&job->scratch, &inquiry->past, reader->group);
            continue;
        }
        const Group *group = snapshot_group(snapshot, reader->group);
        const CommittedOffset *commit = group_offset(group, truncation->topic, truncation->partition);
        OffsetValidity standing =
            offset_validity(snapshot, group, commit, record.groups_complete, inquiry->restored);
        if (standing == OFFSET_PAST_TRUNCATION) {
            LIST_ADD(&job->arena, truncation->groups, (GroupOffset){group->id, commit->offset});
            LIST_ADD(&job->scratch, found, group->id);
            string_set_add(&job->scratch, &inquiry->past, group->id);
        } else if (standing == OFFSET_DOUBTFUL) {
            string_set_add(&job->scratch, &inquiry->doubtful, group->id);
            complete = false;
        }
    }
    if (found.count == 0 && (record.groups_complete || !complete))
        return;
    record.groups_complete |= complete;
    job_record_truncation(
        job, &record,
        found.count ? arena_printf(&job->scratch, "also past the cut of %s-%d at offset %s: %s",
                                   truncation->topic, truncation->partition,
                                   fmt_count(truncation->offset).text, words_names(&job->scratch, &found))
                    : NULL);
}

static void tell(const Inquiry *inquiry)
{
    Job *job = inquiry->job;
    const Snapshot *snapshot = inquiry->snapshot;
    const char *error = snapshot->parts[PART_GROUPS].error;
    if (inquiry->past.list.count > 0)
        job_notice(job, LEVEL_CRITICAL,
                   "past the cut, and can skip new records: %s. Stop each group, and use rewind-group",
                   words_names(&job->scratch, &inquiry->past.list));
    if (inquiry->doubtful.list.count > 0)
        job_notice(
            job, LEVEL_WARNING,
            "past the cut, perhaps only by reading new records: %s. Ask the owners whether any were skipped",
            words_names(&job->scratch, &inquiry->doubtful.list));
    if (!snapshot_knows(snapshot, PART_GROUPS))
        job_notice(job, LEVEL_WARNING, "not every group could be checked against the cut: %s",
                   error ? error : "no answer");
    else if (inquiry->unchecked > 0)
        job_notice(job, LEVEL_WARNING,
                   "the groups were not checked on %s: where the log was cut is not known",
                   fmt_counted(inquiry->unchecked, "partition").text);
    else if (inquiry->past.list.count + inquiry->doubtful.list.count == 0)
        job_notice(job, LEVEL_INFO, "no group is past the cut");
    if (inquiry->restored.count > 0)
        job_notice(job, LEVEL_WARNING,
                   "the groups kept in the elected part of " OFFSETS_TOPIC
                   " may have lost their latest commits, or all: "
                   "check their positions on every topic");
}

void post_election_groups(Job *job, Snapshot *snapshot, const TruncationEntries *truncations)
{
    Inquiry inquiry = {.job = job, .snapshot = snapshot};
    FOR_EACH (const TruncationEntry, record, *truncations)
        if (is_ours(job, record) && text_equal(record->truncation.topic, OFFSETS_TOPIC) &&
            clock_wall() - record->truncation.at < FRESH)
            inquiry.restored = ids_with(&job->scratch, inquiry.restored, record->truncation.partition);
    PartitionList partitions = {0};
    FOR_EACH (const TruncationEntry, record, *truncations) {
        const Partition *partition = partition_of(&inquiry, record);
        if (partition)
            LIST_ADD(&job->scratch, partitions, partition);
        else
            inquiry.unchecked += is_ours(job, record);
    }
    read_groups(&inquiry, &partitions);
    inquiry.commits = group_offsets_on_each(&job->scratch, snapshot);
    FOR_EACH (const TruncationEntry, record, *truncations) {
        const Partition *partition = partition_of(&inquiry, record);
        if (partition && !job->halted)
            check_truncation(&inquiry, *record, partition);
    }
    if (!job->halted)
        tell(&inquiry);
}
