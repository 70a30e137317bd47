#include "actions/report.h"

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "model/min_isr.h"
#include "model/replication.h"
#include "model/throttles.h"
#include "observe/ledger.h"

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

static ReportCause *find_cause(Report *report, const char *subject)
{
    FOR_EACH (ReportCause, cause, report->causes)
        if (text_equal(cause->subject, subject))
            return cause;
    return NULL;
}

static void note_cause(Report *report, const Entry *entry)
{
    const char *finding = finding_of(entry->fields);
    const char *tone = json_get_string(entry->fields, "severity");
    if (!finding || !json_get_string(entry->fields, "text"))
        return;
    const char *subject_key = json_get_string(entry->fields, "subject") ? "subject" : "finding";
    ReportCause *cause = find_cause(report, json_get_string(entry->fields, subject_key));
    if (text_equal(tone, "good")) {
        if (cause)
            cause->cleared = entry->at;
        return;
    }
    if (!cause)
        cause = LIST_ADD(
            &report->arena, report->causes,
            (ReportCause){.subject = keep(report, entry->fields, subject_key), .first_seen = entry->at});
    if (!cause->text || severity_of(tone) >= cause->severity) {
        cause->finding = arena_strdup(&report->arena, finding);
        cause->text = keep(report, entry->fields, "text");
        cause->severity = severity_of(tone);
    }
    cause->cleared = UNKNOWN;
}

static void note_cut(Report *report, const Entry *entry)
{
    const cJSON *fields = entry->fields;
    int64_t elected_at = json_get_known(fields, "elected_at");
    ReportCut found = {
        .cut = {.plan = arena_strdup(&report->arena, entry->plan),
                .topic = keep(report, fields, "topic"),
                .partition = json_get_id(fields, "partition"),
                .at = elected_at == UNKNOWN ? entry->at : elected_at,
                .offset = json_get_known(fields, "offset")},
        .leader = json_get_id(fields, "leader"),
        .last_timestamp = json_get_known(fields, "last_timestamp"),
        .lost_at_least = json_get_known(fields, "lost_at_least"),
        .groups_complete = json_get_bool(fields, "groups_complete"),
        .sequence = report->cuts.count,
    };
    const cJSON *groups = json_get(fields, "groups");
    const cJSON *group;
    cJSON_ArrayForEach (group, groups)
        if (json_get_string(group, "group"))
            LIST_ADD(&report->arena, found.cut.groups,
                     (GroupOffset){keep(report, group, "group"), json_get_known(group, "committed")});
    if (found.cut.topic && found.cut.plan)
        LIST_ADD(&report->arena, report->cuts, found);
}

static bool belongs_on_timeline(const Entry *entry)
{
    if (entry->type == ENTRY_PROGRESS || !json_get_string(entry->fields, "text"))
        return false;
    /* Only a request whose fate was in doubt is worth a second line. */
    return entry->type != ENTRY_REPLY || !text_equal(json_get_string(entry->fields, "delivery"), "answered");
}

static void note_entry(void *context, const Entry *entry)
{
    Report *report = context;
    Arena *arena = &report->arena;
    ledger_note(report->ledger, entry);
    if (entry->type == ENTRY_OBSERVED)
        note_cause(report, entry);
    if (entry->type == ENTRY_CUT)
        note_cut(report, entry);
    if (belongs_on_timeline(entry))
        LIST_ADD(arena, report->events,
                 (ReportEvent){entry->at, entry->type, arena_strdup(arena, entry->user),
                               arena_strdup(arena, entry->plan), keep(report, entry->fields, "text")});
}

static int compare_subjects(const Cut *a, const Cut *b)
{
    int order = strcmp(a->topic, b->topic);
    if (order == 0)
        order = COMPARE(a->partition, b->partition);
    return order ? order : strcmp(a->plan, b->plan);
}

static int compare_cuts(const void *left, const void *right)
{
    const ReportCut *a = left;
    const ReportCut *b = right;
    int order = compare_subjects(&a->cut, &b->cut);
    return order ? order : COMPARE(a->sequence, b->sequence);
}

/* A later entry for the same plan and partition replaces an earlier one. */
static void keep_latest_cuts(Report *report)
{
    LIST_SORT(report->cuts, compare_cuts);
    ReportCut *cuts = report->cuts.items;
    size_t kept = 0;
    for (size_t i = 0; i < report->cuts.count; i++)
        if (i + 1 == report->cuts.count || compare_subjects(&cuts[i].cut, &cuts[i + 1].cut) != 0)
            cuts[kept++] = cuts[i];
    report->cuts.count = kept;
}

/* A min ISR or a replication factor may have been put back with another tool, which only the cluster can
 * show. Text may be older than the debt. */
static void keep_debts(Report *report, const Snapshot *present)
{
    FOR_EACH (const Debt, debt, ledger_past(report->ledger)->debts)
        if (!present || present->source == SOURCE_TEXT || throttle_is_key(debt->scope, debt->key) ||
            min_isr_is_owed(present, debt) || replication_is_owed(present, debt))
            LIST_ADD(&report->arena, report->debts, *debt);
}

Report *report_load(const char *state_dir, const char *cluster_id, const Snapshot *present, Error *error)
{
    Report *report = xcalloc(1, sizeof *report);
    report->cluster_id = arena_strdup(&report->arena, cluster_id);
    report->at = clock_wall();
    report->history = history_open(state_dir, cluster_id);
    report->ledger = ledger_open(NULL, NULL);

    Journal *journal = journal_open(state_dir, cluster_id);
    bool read =
        journal_read(journal, note_entry, report, error) && history_refresh(report->history, NULL, error);
    report->damaged_lines = journal_damaged_lines(journal);
    journal_close(journal);
    if (!read) {
        report_free(report);
        return NULL;
    }
    keep_latest_cuts(report);
    keep_debts(report, present);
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
    ledger_close(report->ledger);
    arena_free(&report->arena);
    free(report);
}

static bool has_done(const Run *run, const Cut *cut)
{
    FOR_EACH (const RowResult, row, run->result.rows)
        if (row->partition == cut->partition && text_equal(row->topic, cut->topic))
            return row->outcome == OUTCOME_DONE;
    return false;
}

const Run *report_rewind(const Report *report, const Cut *cut, const char *group)
{
    for (size_t i = history_count(report->history); i-- > 0;) {
        const Run *run = history_at(report->history, i);
        if (text_equal(run->plan->id, cut->plan))
            break;
        if (!text_equal(run->plan->group, group) || !has_done(run, cut))
            continue;
        const PlanRow *row = &run->plan->rows.items[0];
        return row->offset < row->committed ? run : NULL;
    }
    return NULL;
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
