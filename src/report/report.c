#include "report/report.h"

#include "actions/runner/executor.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "journal/state.h"
#include "model/min_isr.h"
#include "model/replication.h"
#include "model/throttles.h"
#include "report/period.h"

#include <stdlib.h>
#include <string.h>

static const char *keep(Report *report, const cJSON *object, const char *key)
{
    return arena_strdup(&report->arena, json_get_string(object, key));
}

static Severity severity_of(const char *name)
{
    if (text_equal(name, "critical"))
        return SEVERITY_CRITICAL;
    return text_equal(name, "warning") ? SEVERITY_WARNING : SEVERITY_ADVICE;
}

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

/* One for each entry that warns. keep_worst_causes then leaves one for each episode. */
static void note_cause(Report *report, const Entry *entry, const Episode *episode)
{
    const char *finding = finding_of(entry->fields);
    if (finding && json_get_string(entry->fields, "text"))
        LIST_ADD(
            &report->arena, report->causes,
            (ReportCause){episode, arena_strdup(&report->arena, finding), keep(report, entry->fields, "text"),
                          severity_of(json_get_string(entry->fields, "severity")), report->causes.count});
}

static void note_truncation(Report *report, const Entry *entry)
{
    const cJSON *fields = entry->fields;
    int64_t elected_at = json_get_known(fields, "elected_at");
    ReportTruncation found = {
        .truncation = {.plan = arena_strdup(&report->arena, entry->plan ? entry->plan : ""),
                       .topic = keep(report, fields, "topic"),
                       .partition = json_get_id(fields, "partition"),
                       .at = elected_at == UNKNOWN ? entry->at : elected_at,
                       .offset = json_get_known(fields, "offset")},
        .leader = json_get_id(fields, "leader"),
        .last_timestamp = json_get_known(fields, "last_timestamp"),
        .lost_at_least = json_get_known(fields, "lost_at_least"),
        .groups_complete = json_get_bool(fields, "groups_complete"),
        .sequence = report->all_truncations.count,
    };
    const cJSON *groups = json_get(fields, "groups");
    const cJSON *group;
    cJSON_ArrayForEach (group, groups)
        if (json_get_string(group, "group"))
            LIST_ADD(&report->arena, found.truncation.groups,
                     (GroupOffset){keep(report, group, "group"), json_get_known(group, "committed")});
    if (found.truncation.topic)
        LIST_ADD(&report->arena, report->all_truncations, found);
}

/* A reassignment sends requests for each few partitions, and the plan's table has their outcome. */
static bool is_batch_of_moves(const Report *report, const Entry *entry)
{
    const Run *run = history_find(report->history, entry->plan);
    return entry->type == ENTRY_INTENT && run && plan_moves_replicas(run->plan);
}

static bool belongs_on_timeline(const Report *report, const Entry *entry)
{
    if (entry->type == ENTRY_PROGRESS || !json_get_string(entry->fields, "text") ||
        is_batch_of_moves(report, entry))
        return false;
    /* Only a request whose fate was in doubt is worth a second line. */
    return entry->type != ENTRY_REPLY || !text_equal(json_get_string(entry->fields, "delivery"), "answered");
}

static void note_entry(void *context, const Entry *entry)
{
    Report *report = context;
    Arena *arena = &report->arena;
    journal_state_note(report->journalled, entry);
    const Episode *episode = incidents_take(&report->division, entry);
    if (entry->type == ENTRY_OBSERVED && episode)
        note_cause(report, entry, episode);
    if (entry->type == ENTRY_TRUNCATION)
        note_truncation(report, entry);
    if (belongs_on_timeline(report, entry))
        LIST_ADD(arena, report->events,
                 (ReportEvent){entry->at, entry->type, arena_strdup(arena, entry->user),
                               arena_strdup(arena, entry->plan), keep(report, entry->fields, "text")});
}

static int compare_causes(const void *left, const void *right)
{
    const ReportCause *a = left, *b = right;
    int order = COMPARE(a->episode->number, b->episode->number);
    if (order == 0)
        order = COMPARE(b->severity, a->severity);
    return order ? order : COMPARE(b->sequence, a->sequence);
}

static void keep_worst_causes(Report *report)
{
    LIST_SORT(report->causes, compare_causes);
    size_t kept = 0;
    FOR_EACH (const ReportCause, cause, report->causes)
        if (kept == 0 || report->causes.items[kept - 1].episode != cause->episode)
            report->causes.items[kept++] = *cause;
    report->causes.count = kept;
}

static int compare_subjects(const Truncation *a, const Truncation *b)
{
    int order = strcmp(a->topic, b->topic);
    if (order == 0)
        order = COMPARE(a->partition, b->partition);
    if (order == 0)
        order = strcmp(a->plan, b->plan);
    return order || *a->plan ? order : COMPARE(a->at, b->at);
}

static int compare_truncations(const void *left, const void *right)
{
    const ReportTruncation *a = left;
    const ReportTruncation *b = right;
    int order = compare_subjects(&a->truncation, &b->truncation);
    return order ? order : COMPARE(a->sequence, b->sequence);
}

/* A later entry for the same plan and partition replaces an earlier one. */
static void keep_latest_truncations(Report *report)
{
    LIST_SORT(report->all_truncations, compare_truncations);
    ReportTruncation *truncations = report->all_truncations.items;
    size_t kept = 0;
    for (size_t i = 0; i < report->all_truncations.count; i++)
        if (i + 1 == report->all_truncations.count ||
            compare_subjects(&truncations[i].truncation, &truncations[i + 1].truncation) != 0)
            truncations[kept++] = truncations[i];
    report->all_truncations.count = kept;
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

static void tie_truncations_to_plans(Report *report)
{
    Commits commits = {0};
    for (size_t i = history_count(report->history); i-- > 0;)
        note_commits(&commits, history_at(report->history, i));
    FOR_EACH (ReportTruncation, found, report->all_truncations) {
        const Truncation *truncation = &found->truncation;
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
    keep_worst_causes(report);
    keep_latest_truncations(report);
    tie_truncations_to_plans(report);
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
