#include "cli/assessment.h"
#include "cli/command.h"

#include <inttypes.h>

static bool run(Invocation *call, Error *error);

const Command command_check = {
    .name = "check",
    .usage = "",
    .summary = "one line for a monitoring system",
    .details = "Takes one look, and prints a verdict with figures after a bar, as Nagios plugins do. Advice "
               "is ignored, and a partial view is never OK.",
    .exits = "0 OK; 1 warning; 2 critical, or no broker answered; 3 unknown, bad arguments included.",
    .needs_source = true,
    .monitors = true,
    .run = run,
};

static void put_figures(Buf *out, const Assessment *assessment)
{
    bool states_known =
        assessment->counts.partitions >= 0 && brokers_in(assessment->snapshot, BROKER_UNKNOWN) == 0;
    int64_t down = states_known ? (int64_t)brokers_in(assessment->snapshot, BROKER_DOWN) : UNKNOWN;
    const struct {
        const char *label;
        int64_t value;
    } figures[] = {
        {"partitions", assessment->counts.partitions},
        {"offline", assessment->counts.offline},
        {"under_min_isr", assessment->counts.under_min_isr},
        {"under_replicated", assessment->counts.under_replicated},
        {"at_min_isr", assessment->counts.at_min_isr},
        {"brokers_down", down},
    };
    buf_puts(out, " |");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (figures[i].value < 0)
            buf_printf(out, " %s=U", figures[i].label); /* the conventions' word for undetermined */
        else
            buf_printf(out, " %s=%" PRId64 ";;;0", figures[i].label, figures[i].value);
}

static const char *sentence(Arena *arena, const Assessment *assessment)
{
    const char *text = assessment->tally;
    if (assessment->reason)
        text = arena_printf(arena, "%s; %s", assessment->reason, text);
    if (assessment->unchecked.count > 0)
        text = arena_printf(arena, "%s; %s could not run", text,
                            fmt_counted((int64_t)assessment->unchecked.count, "check").text);
    return assessment->snapshot->source == SOURCE_TEXT ? arena_printf(arena, "%s; from saved text", text)
                                                       : text;
}

static bool run(Invocation *call, Error *error)
{
    Buf *out = &call->output.text;
    Snapshot *snapshot = command_survey(call, error);
    if (!snapshot && error->status != STATUS_FAILED)
        return false;
    if (snapshot) {
        Assessment assessment = assess(&call->arena, snapshot);
        call->verdict = assessment.verdict;
        monitor_line(out, assessment.verdict, sentence(&call->arena, &assessment));
        put_figures(out, &assessment);
    } else {
        call->verdict = CHECK_CRITICAL;
        monitor_line(out, CHECK_CRITICAL, error->message);
    }
    buf_putc(out, '\n');
    snapshot_release(snapshot);
    return true;
}
