#include "cli/assessment.h"

static const char *tally(Arena *arena, Counts counts)
{
    if (counts.partitions < 0)
        return "the partitions were not seen";
    const struct {
        int64_t count;
        const char *name;
    } kinds[] = {
        {counts.offline, "offline"},
        {counts.under_min_isr, "under min ISR"},
        {counts.under_replicated, "under-replicated"},
    };
    Buf text = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].count > 0)
            buf_printf(&text, "%s %s, ", fmt_count(kinds[i].count).text, kinds[i].name);
    ShortText total = fmt_counted(counts.partitions, "partition");
    if (text.length > 0)
        buf_printf(&text, "of %s", total.text);
    else
        buf_printf(&text, "%s, none offline or under-replicated", total.text);
    return buf_finish(&text, arena);
}

static void judge(Arena *arena, Assessment *assessment)
{
    const Finding *worst = NULL;
    FOR_EACH (const Finding, finding, assessment->findings)
        if (finding->severity > (worst ? worst->severity : SEVERITY_ADVICE))
            worst = finding;
    if (worst) {
        assessment->verdict = worst->severity == SEVERITY_CRITICAL ? CHECK_CRITICAL : CHECK_WARNING;
        assessment->reason = worst->summary;
    } else {
        assessment->reason = view_doubt(arena, assessment->snapshot);
        assessment->verdict = assessment->reason ? CHECK_UNKNOWN : CHECK_OK;
    }
}

Assessment assess(Arena *arena, const Snapshot *snapshot)
{
    Overview overview = overview_of(arena, snapshot);
    Assessment assessment = {
        .snapshot = snapshot,
        .counts = overview.counts,
        .findings = overview.findings,
        .loads = overview.loads,
        .gaps = view_gaps(arena, snapshot),
    };
    for (Part part = 0; part < PART_COUNT; part++)
        if (snapshot->parts[part].error)
            LIST_ADD(arena, assessment.unchecked,
                     arena_printf(arena, "%s: %s", part_name(part), snapshot->parts[part].error));
    assessment.tally = tally(arena, assessment.counts);
    judge(arena, &assessment);
    return assessment;
}
