/* The steps for consumer groups that have read past the point where a log was truncated. */
#include "recovery/step.h"

#include "base/text.h"
#include "model/commit_epoch.h"

typedef enum GroupNeed {
    GROUP_TO_REWIND,
    GROUP_TO_STOP,
    GROUP_OF_SHARE,
    GROUP_UNREAD,
} GroupNeed;

/* Some clients commit stale epochs, so an epoch alone counts only when a disk is known to be gone. */
static bool counts(const Outage *outage, const OffsetPastTruncation *ahead)
{
    return !ahead->epoch_only || outage->answers.empty.count > 0 || outage->answers.lost.count > 0 ||
           outage->has_failed_dir;
}

static GroupNeed need_of(const Group *group, const OffsetPastTruncation *ahead, const Partition *partition)
{
    const CommittedOffset *commit = group_offset(group, ahead->topic, ahead->partition);
    if (group->is_share)
        return GROUP_OF_SHARE;
    if (group_is_running(group))
        return GROUP_TO_STOP;
    bool unread = group->error || ahead->rewind_to == UNKNOWN || commit->log_end == UNKNOWN ||
                  (commit_predates_leader(commit, partition) && commit->epoch_end == UNKNOWN);
    return unread ? GROUP_UNREAD : GROUP_TO_REWIND;
}

static StringList groups_with(const Outage *outage, GroupNeed need)
{
    const Snapshot *snapshot = outage->snapshot;
    StringList groups = {0};
    OffsetsPastTruncation offsets = offsets_past_truncation(outage->arena, snapshot, NULL);
    FOR_EACH (const OffsetPastTruncation, ahead, offsets) {
        const Partition *partition = snapshot_partition(snapshot, ahead->topic, ahead->partition);
        if (partition && counts(outage, ahead) &&
            need_of(snapshot_group(snapshot, ahead->group), ahead, partition) == need)
            LIST_ADD(outage->arena, groups, ahead->group);
    }
    strings_sort_distinct(&groups);
    return groups;
}

/* The groups that have read more than the best survivor of an election holds, or than a restart leaves. */
static StringList groups_soon_past(const Outage *outage)
{
    const Snapshot *snapshot = outage->snapshot;
    StringList groups = {0};
    const GroupOffsetList *commits = NULL;
    FOR_EACH (const PartitionCase, each, outage->cases) {
        if (snapshot->groups.count == 0 ||
            (each->need != NEED_ELECTION && each->need != NEED_RESTART && each->need != NEED_EMPTY_START))
            continue;
        commits = commits ? commits : group_offsets_on_each(outage->arena, snapshot);
        int64_t end = each->survivors.ranked.count ? each->survivors.ranked.items[0].log_end : 0;
        FOR_EACH (const GroupOffset, commit, commits[each->partition - snapshot->partitions.items]) {
            const Group *group = snapshot_group(snapshot, commit->group);
            if (commit->committed > end && !group_is_running(group) && !group->is_share)
                LIST_ADD(outage->arena, groups, commit->group);
        }
    }
    return groups;
}

void groups_add_rewinds(Outage *outage, bool forecast)
{
    StringList groups = groups_with(outage, GROUP_TO_REWIND), soon = groups_soon_past(outage);
    FOR_EACH (const char *, group, soon)
        LIST_ADD(outage->arena, groups, *group);
    strings_sort_distinct(&groups);
    FOR_EACH (const char *, group, groups) {
        RecoveryStep step = step_to_plan(outage, "rewind-group", PHRASE(outage, "Rewind group %s", *group));
        step_add_argument(outage, &step, "--group", *group);
        step.why = "It has read past the point where a log was truncated, and would skip new records with no "
                   "error. Do not start its consumers before that.";
        step_add(outage, step, forecast);
    }
}

/* Why a group that the journal has as past a truncation could not be checked, or NULL. */
static const char *why_unchecked(const Snapshot *snapshot)
{
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations) {
        FOR_EACH (const GroupOffset, then, truncation->groups) {
            const Group *group = snapshot_group(snapshot, then->group);
            const char *error = snapshot->parts[PART_GROUPS].error;
            if (!truncated_partition(snapshot, truncation))
                break;
            if (group ? group->error != NULL : !snapshot_knows(snapshot, PART_GROUPS))
                return group ? group->error : error ? error : "not read";
        }
    }
    return NULL;
}

void groups_add_waits(Outage *outage)
{
    Arena *arena = outage->arena;
    StringList running = groups_with(outage, GROUP_TO_STOP), share = groups_with(outage, GROUP_OF_SHARE);
    if (running.count > 0) {
        RecoveryStep step =
            step_for_person(PHRASE(outage, "Stop the consumers of %s", words_which(arena, "group", &running)),
                            (PartitionList){0});
        step.why =
            PHRASE(outage,
                   "A committed offset of %s is past the point where a log was truncated, and Kafka "
                   "rewinds only a stopped group. A consumer that notices the truncation resets itself.",
                   words_names(arena, &running));
        step_add(outage, step, true);
    }
    if (share.count > 0) {
        RecoveryStep step = step_for_person(
            PHRASE(outage, "Reset %s", words_which(arena, "share group", &share)), (PartitionList){0});
        step.why =
            PHRASE(outage,
                   "A start offset of %s is past the point where a log was truncated. Stop the consumers, "
                   "and use kafka-share-groups.sh --reset-offsets --to-datetime with the election's time.",
                   words_names(arena, &share));
        step_add(outage, step, true);
    }
    const char *why = why_unchecked(outage->snapshot);
    if (why || groups_with(outage, GROUP_UNREAD).count > 0) {
        RecoveryStep step = step_to_wait("Wait until the groups' offsets can be read", (PartitionList){0});
        step.why = PHRASE(outage, "A group may have to be rewound after a truncation: %s.",
                          why ? why : "the leader has not said where its log ends");
        step_add(outage, step, true);
    }
}
