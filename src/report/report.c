#include "report/report.h"

#include "actions/runner/executor.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/min_isr.h"
#include "model/replication.h"
#include "model/throttles.h"
#include "report/period.h"

#include <stdlib.h>

/* A console tells of each broker, and of the offline partitions, without naming the finding. */
static const char *finding_of(const cJSON *fields)
{
    const char *subject = json_get_string(fields, "subject");
    if (text_equal(subject, "offline"))
        return finding_kinds[FINDING_PARTITIONS_OFFLINE].id;
    if (!subject || !text_starts_with(subject, "broker "))
        return json_get_string(fields, "finding");
    bool down = text_equal(json_get_string(fields, "state"), broker_state_name(BROKER_DOWN));
    return finding_kinds[down ? FINDING_BROKER_DOWN : FINDING_BROKER_UNREACHABLE].id;
}

/* One for each entry that warns. Only the worst of each episode is kept in the end. */
static void note_cause(Report *report, const Entry *entry, const Episode *episode)
{
    const char *finding = finding_of(entry->fields);
    if (finding && entry->text)
        LIST_ADD(&report->arena, report->causes,
                 (ReportCause){episode, arena_strdup(&report->arena, finding),
                               arena_strdup(&report->arena, entry->text), entry->level,
                               report->causes.count});
}

static bool belongs_on_timeline(const Report *report, const Entry *entry)
{
    /* A reassignment sends requests for each few partitions, and the plan's table has their outcome. */
    const Run *run = entry->type == ENTRY_INTENT ? history_find(report->history, entry->plan) : NULL;
    return entry->text && entry->type != ENTRY_PROGRESS && !(run && plan_moves_replicas(run->plan));
}

static void note_entry(void *context, const Entry *entry)
{
    Report *report = context;
    Arena *arena = &report->arena;
    journal_state_note(report->journalled, entry);
    const Episode *episode = incidents_take(&report->division, entry);
    if (entry->type == ENTRY_OBSERVED && episode)
        note_cause(report, entry, episode);
    if (belongs_on_timeline(report, entry))
        LIST_ADD(arena, report->events,
                 (TimelineLine){entry->at, entry->type, entry->level, arena_strdup(arena, entry->text),
                                arena_strdup(arena, entry->user), arena_strdup(arena, entry->plan),
                                .saved = true});
}

static int compare_episodes(const void *a, const void *b)
{
    return COMPARE(((const ReportCause *)a)->episode->number, ((const ReportCause *)b)->episode->number);
}

static int worst_first(const void *left, const void *right)
{
    const ReportCause *a = left, *b = right;
    int order = compare_episodes(a, b);
    if (order == 0)
        order = COMPARE(b->level, a->level);
    return order ? order : COMPARE(b->sequence, a->sequence);
}

/* A min ISR or a replication factor may have been put back with another tool, which only the cluster can
 * show. Text may be older than the debt. */
static void keep_reverts(Report *report, const Snapshot *present)
{
    FOR_EACH (const PendingRevert, revert, journal_state_past(report->journalled)->reverts)
        if (!present || present->source == SOURCE_TEXT || throttle_is_key(revert->scope, revert->key) ||
            min_isr_needs_revert(present, revert) || replication_needs_revert(present, revert))
            LIST_ADD(&report->arena, report->reverts, *revert);
}

typedef struct LastCommit {
    const Run *run;
    bool rewinds;
} LastCommit;

/* The last plan that set each group's commit on each partition. */
typedef struct Commits {
    Arena arena;
    StringSet keys;
    LIST(LastCommit) last;
} Commits;

static const char *commit_key(Commits *commits, const char *group, const char *topic, int32_t partition)
{
    return arena_printf(&commits->arena, "%d %s %s", partition, topic, group);
}

static void note_commits(Commits *commits, const Run *run)
{
    for (size_t i = 0; run->plan->group && i < run->plan->rows.count; i++) {
        const PlanRow *row = &run->plan->rows.items[i];
        if (run->result.rows.items[i].outcome == OUTCOME_DONE &&
            string_set_add(&commits->arena, &commits->keys,
                           commit_key(commits, run->plan->group, row->topic, row->partition)))
            LIST_ADD(&commits->arena, commits->last, (LastCommit){run, row->offset < row->committed});
    }
}

/* A rewind may have journaled the cut itself. */
static bool came_after(const Run *rewind, const Truncation *truncation, const Run *cutter)
{
    if (cutter)
        return rewind->order >= cutter->order;
    return *truncation->plan || rewind->confirmed_at >= truncation->at;
}

static void add_truncations(Report *report)
{
    Commits commits = {0};
    for (size_t i = history_count(report->history); i-- > 0;)
        note_commits(&commits, history_at(report->history, i));
    TruncationEntries entries = journal_state_truncations(report->journalled, &commits.arena);
    FOR_EACH (const TruncationEntry, entry, entries) {
        const Truncation *truncation = &entry->truncation;
        ReportTruncation *found =
            LIST_ADD(&report->arena, report->all_truncations, (ReportTruncation){.entry = *entry});
        const Run *cutter = history_find(report->history, truncation->plan);
        found->restarted_empty = cutter && cutter->plan->action->effect == EFFECT_EMPTIES_LOG;
        found->found_later = cutter && cutter->plan->action->effect == EFFECT_REWINDS_GROUP;
        found->rewound_by = ARENA_ARRAY(&report->arena, const Run *, truncation->groups.count);
        for (size_t i = 0; i < truncation->groups.count; i++) {
            size_t place =
                string_set_place(&commits.keys, commit_key(&commits, truncation->groups.items[i].group,
                                                           truncation->topic, truncation->partition));
            const LastCommit *last = place < commits.last.count ? &commits.last.items[place] : NULL;
            if (last && last->rewinds && came_after(last->run, truncation, cutter))
                found->rewound_by[i] = last->run;
        }
    }
    arena_free(&commits.arena);
}

Report *report_load(const char *state_dir, const char *cluster_id, const Snapshot *present, int64_t since,
                    Error *error)
{
    Report *report = xcalloc(1, sizeof *report);
    report->cluster_id = arena_strdup(&report->arena, cluster_id);
    report->at = clock_wall();
    report->history = history_open(state_dir, cluster_id);
    report->journalled = journal_state_open(NULL, NULL);

    Journal *journal = journal_open(state_dir, cluster_id);
    bool read =
        history_refresh(report->history, NULL, error) && journal_read(journal, note_entry, report, error);
    journal_close(journal);
    if (!read || !history_refresh(report->history, NULL, error)) {
        report_free(report);
        return NULL;
    }
    report->damaged_lines = journal_damaged_lines(history_journal(report->history));
    report->damage = journal_damage(history_journal(report->history));
    LIST_SORT_DISTINCT(report->causes, worst_first, compare_episodes);
    add_truncations(report);
    keep_reverts(report, present);
    report_set_period(report, since);
    if (present) {
        report->present = snapshot_retain(present);
        report->findings = findings_of(present, &report->arena);
    }
    return report;
}

void report_free(Report *report)
{
    if (!report)
        return;
    snapshot_release(report->present);
    history_close(report->history);
    journal_state_close(report->journalled);
    incidents_free(&report->division);
    arena_free(&report->arena);
    free(report);
}

const char *report_state_name(RunState state)
{
    static const char *const names[] = {
        [RUN_RUNNING] = "running",
        [RUN_INTERRUPTED] = "interrupted",
        [RUN_FINISHED] = "finished",
    };
    return names[state];
}
