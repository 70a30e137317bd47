#include "actions/action.h"
#include "actions/report.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    ROWS_SHOWN = 100,
};

/* Markup of our own, then outside text as text. */
static void put(Buf *out, const char *markup, const char *text)
{
    buf_puts(out, markup);
    text_markdown(out, text ? text : "not recorded");
}

static void put_partition(Buf *out, const char *markup, const char *topic, int32_t partition)
{
    put(out, markup, topic);
    buf_printf(out, "-%d", partition);
}

static Short when(int64_t at)
{
    return at < 0 ? (Short){"-"} : fmt_timestamp(at);
}

static void put_present(const Report *report, Buf *out)
{
    if (!report->present) {
        buf_puts(out, "- The cluster was not seen for this report, which is from the journal alone.\n");
        return;
    }
    Counts counts = counts_of(report->present);
    buf_printf(out, "- At %s, of %s: %s offline, %s under min ISR, %s under-replicated.%s\n",
               when(report->present->at).text, fmt_counted(counts.partitions, "partition").text,
               fmt_count(counts.offline).text, fmt_count(counts.under_min_isr).text,
               fmt_count(counts.under_replicated).text,
               view_is_complete(report->present) ? "" : " That view was not complete.");
    FOR_EACH (const Finding, finding, report->findings)
        if (finding->severity != SEVERITY_ADVICE) {
            buf_printf(out, "  - %s", severity_name(finding->severity));
            put(out, ": ", finding->summary);
            buf_putc(out, '\n');
        }
}

static void put_loss(const Report *report, Buf *out)
{
    int64_t least = 0;
    int64_t unmeasured = 0;
    FOR_EACH (const ReportCut, cut, report->cuts) {
        if (cut->lost_at_least < 0)
            unmeasured++;
        else if (__builtin_add_overflow(least, cut->lost_at_least, &least))
            least = INT64_MAX;
    }
    buf_printf(out, "- **Unclean elections cut %s.**", fmt_counted((int64_t)report->cuts.count, "log").text);
    if (least > 0)
        buf_printf(out, " Lost: at least %s.", fmt_counted(least, "record").text);
    if (unmeasured > 0)
        buf_printf(out, " For %s, nothing shows how much was lost.", fmt_counted(unmeasured, "log").text);
    buf_putc(out, '\n');
}

static void put_summary(const Report *report, Buf *out)
{
    buf_puts(out, "\n## Summary\n\n");
    if (report->events.count > 0) {
        int64_t first = report->events.items[0].at;
        int64_t last = report->events.items[report->events.count - 1].at;
        buf_printf(out, "- The journal runs from %s to %s (%s).\n", when(first).text, when(last).text,
                   fmt_duration(last - first).text);
    } else {
        buf_puts(out,
                 "- The journal is empty: nothing was recorded for this cluster in this state folder.\n");
    }
    size_t plans = history_count(report->history);
    int64_t done = 0;
    for (size_t i = 0; i < plans; i++) {
        const Run *run = history_at(report->history, i);
        done += run->state == RUN_FINISHED && run->result.outcome == OUTCOME_DONE;
    }
    if (plans > 0)
        buf_printf(out, "- %s, %s done.\n", fmt_counted((int64_t)plans, "plan").text, fmt_count(done).text);
    if (report->cuts.count > 0)
        put_loss(report, out);
    if (report->owed->debts.count > 0)
        buf_printf(out, "- **%s still to put back.**\n",
                   fmt_counted((int64_t)report->owed->debts.count, "setting").text);
    if (report->damaged_lines > 0)
        buf_printf(out, "- %s of the journal could not be read, so this may be incomplete.\n",
                   fmt_counted((int64_t)report->damaged_lines, "line").text);
    put_present(report, out);
}

static void put_causes(const Report *report, Buf *out)
{
    buf_puts(out, "\n## Causes seen\n\n");
    buf_puts(out,
             report->causes.count > 0
                 ? "| First seen | Cleared | Severity | Finding | What was seen |\n|---|---|---|---|---|\n"
                 : "None was recorded. Findings reach the journal while a console is open.\n");
    FOR_EACH (const ReportCause, cause, report->causes) {
        buf_printf(out, "| %s | %s | %s", when(cause->first_seen).text, when(cause->cleared).text,
                   severity_name(cause->severity));
        put(out, " | ", cause->finding);
        put(out, " | ", cause->text);
        buf_puts(out, " |\n");
    }
}

static void put_timeline(const Report *report, Buf *out)
{
    buf_puts(out, "\n## Timeline\n\n");
    buf_puts(out, report->events.count > 0 ? "| Time | Who | Event |\n|---|---|---|\n" : "Nothing yet.\n");
    FOR_EACH (const ReportEvent, event, report->events) {
        buf_printf(out, "| %s", when(event->at).text);
        put(out, " | ", event->type == ENTRY_OBSERVED ? "" : event->user);
        put(out, event->type == ENTRY_NOTE ? " | Note: " : " | ", event->text);
        buf_puts(out, " |\n");
    }
}

static void put_notes(const Report *report, Buf *out)
{
    buf_puts(out, "\n## Notes\n\n");
    size_t start = out->length;
    FOR_EACH (const ReportEvent, event, report->events)
        if (event->type == ENTRY_NOTE) {
            buf_printf(out, "- %s", when(event->at).text);
            put(out, ", ", event->user);
            put(out, ": ", event->text);
            buf_putc(out, '\n');
        }
    if (out->length == start)
        buf_puts(out, "None.\n");
}

static void put_rows(const Run *run, Buf *out)
{
    if (run->result.rows.count == 0)
        return;
    buf_puts(out, "\n| Partition | Outcome | Detail |\n|---|---|---|\n");
    size_t shown = 0;
    /* Those that are not done come first, so that the limit never hides them. */
    for (int done = 0; done <= 1; done++)
        FOR_EACH (const RowResult, row, run->result.rows) {
            if ((row->outcome == OUTCOME_DONE) != done || shown++ >= ROWS_SHOWN)
                continue;
            put_partition(out, "| ", row->topic, row->partition);
            put(out, " | ", outcome_name(row->outcome));
            put(out, " | ", row->detail ? row->detail : "");
            buf_puts(out, " |\n");
        }
    if (shown > ROWS_SHOWN)
        buf_printf(out, "\nAnd %s more; `kmedic report --json` lists them all.\n",
                   fmt_count((int64_t)shown - ROWS_SHOWN).text);
}

static void put_run(const Run *run, Buf *out)
{
    put(out, "\n### ", run->plan->action->name);
    put(out, ": ", run->plan->summary);
    put(out, "\n\n- Plan ", run->plan->id);
    put(out, ", applied by ", run->user);
    buf_printf(out, " at %s", when(run->confirmed_at).text);
    if (run->approved_by || run->plan->loses_data)
        put(out, "\n- Approved by: ", run->approved_by);
    if (run->reason || run->plan->loses_data)
        put(out, "\n- Reason: ", run->reason);
    if (run->state == RUN_FINISHED)
        buf_printf(out, "\n- Outcome: **%s**, at %s", outcome_name(run->result.outcome),
                   when(run->finished_at).text);
    else
        buf_printf(out, "\n- Outcome: **%s**, and so far %s", report_state_name(run->state),
                   outcome_name(run->result.outcome));
    if (run->result.text)
        put(out, ": ", run->result.text);
    for (size_t i = 0; i < MIN_OF(run->plan->skipped.count, (size_t)ROWS_SHOWN); i++) {
        const PlanSkip *skip = &run->plan->skipped.items[i];
        put_partition(out, "\n- Skipped ", skip->topic, skip->partition);
        put(out, ": ", skip->reason);
    }
    if (run->plan->skipped.count > ROWS_SHOWN)
        buf_printf(out, "\n- Skipped %s more",
                   fmt_count((int64_t)run->plan->skipped.count - ROWS_SHOWN).text);
    buf_putc(out, '\n');
    put_rows(run, out);
}

static void put_plans(const Report *report, Buf *out)
{
    buf_puts(out, "\n## Plans\n");
    if (history_count(report->history) == 0)
        buf_puts(out, "\nNone was applied.\n");
    for (size_t i = 0; i < history_count(report->history); i++)
        put_run(history_at(report->history, i), out);
}

/* Offsets are written bare, since they will be pasted into commands. */
static void put_cut(const ReportCut *found, Buf *out)
{
    const Cut *cut = &found->cut;
    put_partition(out, "\n### ", cut->topic, cut->partition);
    if (cut->offset >= 0)
        buf_printf(out, "\n\n- Cut at offset **%" PRId64 "**", cut->offset);
    else
        buf_puts(out, "\n\n- Cut at an offset that could not be read");
    if (found->leader != NO_NODE)
        buf_printf(out, ", the end of broker %d's copy", found->leader);
    put(out, ", by plan ", cut->plan);
    if (found->lost_at_least > 0)
        buf_printf(out, ".\n- Lost: at least %s.\n", fmt_counted(found->lost_at_least, "record").text);
    else
        buf_puts(out, ".\n- Nothing shows how much was lost.\n");
    if (found->last_timestamp > 0)
        buf_printf(out,
                   "- Reconcile from the source system what was produced from %s, the time of the last "
                   "record kept, until %s.\n",
                   when(found->last_timestamp).text, when(cut->at).text);
    else
        buf_printf(out, "- Reconcile from the source system %s until %s.\n",
                   cut->offset == 0 ? "all that was produced"
                                    : "what was produced after the last record kept,",
                   when(cut->at).text);
    FOR_EACH (const GroupOffset, group, cut->groups) {
        put(out, "- Group ", group->group);
        buf_printf(out, " had read to offset %" PRId64 ", past the cut.\n", group->committed);
    }
    if (!found->groups_complete)
        buf_puts(out, "- Not every consumer group could be read, so others may be past the cut.\n");
}

static void put_cuts(const Report *report, Buf *out)
{
    buf_puts(out, "\n## Cuts, and what to reconcile\n\n");
    buf_puts(out,
             report->cuts.count > 0
                 ? "New records reuse the offsets from a cut onwards. A group that had read past it acted on "
                   "records that are gone, and skips new ones unless it is rewound to the cut.\n"
                 : "No plan cut a log.\n");
    FOR_EACH (const ReportCut, cut, report->cuts)
        put_cut(cut, out);
}

static void put_owed(const Report *report, Buf *out)
{
    buf_puts(out, "\n## Still owed\n\n");
    size_t start = out->length;
    for (size_t i = 0; i < history_count(report->history); i++) {
        const Run *run = history_at(report->history, i);
        if (run->state == RUN_FINISHED)
            continue;
        put(out, "- Plan ", run->plan->id);
        buf_puts(out, run->state == RUN_RUNNING ? " is still running.\n"
                                                : " is unfinished: run `kmedic resume`.\n");
    }
    FOR_EACH (const Debt, debt, report->owed->debts) {
        put(out, debt->scope == SCOPE_TOPIC ? "- Topic " : "- Broker ", debt->name);
        put(out, ": ", debt->key);
        put(out, " is ", debt->value ? debt->value : "unset");
        put(out, ", and was ", debt->earlier ? debt->earlier : "unset");
        put(out, " before plan ", debt->plan);
        buf_puts(out, ".\n");
    }
    if (out->length == start)
        buf_puts(out, "No plan is unfinished, and no setting is left to put back.\n");
}

void report_markdown(const Report *report, Buf *out)
{
    put(out, "# Incident report: cluster ", report->cluster_id);
    buf_printf(out, "\n\nDrafted by kmedic at %s. Times are in UTC.\n", when(report->at).text);
    put_summary(report, out);
    put_causes(report, out);
    put_timeline(report, out);
    put_notes(report, out);
    put_plans(report, out);
    put_cuts(report, out);
    put_owed(report, out);
}
