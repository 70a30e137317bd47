/* Groups that have read past the point where an election cut a log. */
#include "base/text.h"
#include "model/survivors.h"

#include <string.h>

static bool cut_applies(const Snapshot *snapshot, const Cut *cut)
{
    const Topic *topic = snapshot_topic(snapshot, cut->topic);
    return topic && !uuid_conflict(topic->id, cut->topic_id);
}

typedef LIST(const Cut *) Cuts;

/* The cuts with a known offset, by their partition's place in the snapshot. NULL if there are none at all. */
static const Cuts *cuts_of_each(Arena *arena, const Snapshot *snapshot)
{
    Cuts *each = snapshot->past.cuts.count ? ARENA_ARRAY(arena, Cuts, snapshot->partitions.count) : NULL;
    FOR_EACH (const Cut, cut, snapshot->past.cuts) {
        const Partition *partition = snapshot_partition(snapshot, cut->topic, cut->partition);
        if (each && partition && cut->offset != UNKNOWN && cut_applies(snapshot, cut))
            LIST_ADD(arena, each[partition - snapshot->partitions.items], cut);
    }
    return each;
}

static const Cut *latest_cut(const Snapshot *snapshot, const Cuts *cuts, const Commit *commit)
{
    const Partition *partition = cuts ? snapshot_partition(snapshot, commit->topic, commit->partition) : NULL;
    if (!partition)
        return NULL;
    const Cut *latest = NULL;
    FOR_EACH (const Cut *, cut, cuts[partition - snapshot->partitions.items])
        if ((*cut)->offset <= commit->log_end && (!latest || (*cut)->at > latest->at))
            latest = *cut;
    return latest;
}

static Overrun overrun(const Group *group, const Commit *commit, const Cut *cut)
{
    return (Overrun){.group = group->id,
                     .topic = commit->topic,
                     .partition = commit->partition,
                     .committed = commit->offset,
                     .rewind_to = cut ? cut->offset : commit->log_end,
                     .cut = cut};
}

static void add_unmoved(Arena *arena, OverrunList *list, const Snapshot *snapshot, const Cut *cut,
                        const char *wanted)
{
    FOR_EACH (const GroupOffset, then, cut->groups) {
        const Group *group = snapshot_group(snapshot, then->group);
        if (!group || (wanted && !text_equal(wanted, group->id)))
            continue;
        const Commit *commit = group_commit(group, cut->topic, cut->partition);
        if (commit && cut->offset != UNKNOWN && commit->offset == then->committed &&
            commit->offset > cut->offset)
            LIST_ADD(arena, *list, overrun(group, commit, cut));
    }
}

static void add_beyond_end(Arena *arena, OverrunList *list, const Snapshot *snapshot, const Cuts *cuts,
                           const Group *group)
{
    FOR_EACH (const Commit, commit, group->commits)
        if (commit->log_end != UNKNOWN && commit->offset > commit->log_end)
            LIST_ADD(arena, *list, overrun(group, commit, latest_cut(snapshot, cuts, commit)));
}

static int compare_commits(const Overrun *a, const Overrun *b)
{
    int order = strcmp(a->group, b->group);
    if (order == 0)
        order = strcmp(a->topic, b->topic);
    return order ? order : COMPARE(a->partition, b->partition);
}

static int compare_overruns(const void *a, const void *b)
{
    const Overrun *first = a, *second = b;
    int order = compare_commits(first, second);
    return order ? order : COMPARE(first->rewind_to, second->rewind_to);
}

OverrunList overruns_of(Arena *arena, const Snapshot *snapshot, const char *group)
{
    OverrunList list = {0};
    FOR_EACH (const Cut, cut, snapshot->past.cuts)
        if (cut_applies(snapshot, cut))
            add_unmoved(arena, &list, snapshot, cut, group);
    Arena scratch = {0};
    const Cuts *cuts = cuts_of_each(&scratch, snapshot);
    FOR_EACH (const Group, each, snapshot->groups)
        if (!group || text_equal(group, each->id))
            add_beyond_end(arena, &list, snapshot, cuts, each);
    arena_free(&scratch);

    /* Of several for one commit the earliest offset stays: reading twice is better than skipping. */
    LIST_SORT(list, compare_overruns);
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++)
        if (kept == 0 || compare_commits(&list.items[kept - 1], &list.items[i]) != 0)
            list.items[kept++] = list.items[i];
    list.count = kept;
    return list;
}

bool group_is_running(const Group *group)
{
    return group->state && !text_equal(group->state, "Empty") && !text_equal(group->state, "Dead") &&
           !text_equal(group->state, "Unknown");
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

Standing standing_after_cut(const Snapshot *snapshot, const Group *group, const Commit *commit, bool all_seen,
                            IdList restored)
{
    if (commit->log_end != UNKNOWN && commit->offset > commit->log_end)
        return STANDING_PAST;
    if (all_seen)
        return STANDING_SOUND;
    const Topic *offsets = snapshot_topic(snapshot, OFFSETS_TOPIC);
    if (!offsets || offsets->count == 0 || restored.count == 0)
        return STANDING_DOUBTFUL;
    if (!ids_contain(restored, group_home(group->id, offsets->count)))
        return STANDING_SOUND;
    /* It could not commit while it had no coordinator; one that runs may have done so since. */
    return group_is_running(group) ? STANDING_DOUBTFUL : STANDING_PAST;
}
