#include "ui/panes/panes.h"

#define ROW_FORMAT "%-7s %-10s %s"

enum {
    AT_VERDICT = 6,
    AT_EPOCH = 18,
};

static void list(Pane *pane, const Scene *scene)
{
    FOR_EACH (const QuorumNode, voter, scene->snapshot->quorum.voters)
        pane_add(pane, scene, voter, 0);
}

static RowId identify(const Scene *scene UNUSED, const void *item)
{
    return (RowId){"", ((const QuorumNode *)item)->id};
}

static void name_columns(RowCanvas *row)
{
    line_printf(&row->line, STYLE_DIM, "%-*s%-*s" ROW_FORMAT, AT_VERDICT, "VOTER", AT_EPOCH - AT_VERDICT,
                "STATE", "EPOCH", "LAG", "LAST FETCH");
}

static void format(RowCanvas *row, const void *item)
{
    static const Style styles[] = {
        [VOTER_UNKNOWN] = STYLE_DIM,    [VOTER_LEADER] = STYLE_GOOD,   [VOTER_FOLLOWER] = STYLE_PLAIN,
        [VOTER_BEHIND] = STYLE_WARNING, [VOTER_DOWN] = STYLE_CRITICAL, [VOTER_LEADERLESS] = STYLE_CRITICAL,
    };
    const QuorumNode *voter = item;
    VoterVerdict verdict = voter_verdict(&row->scene->snapshot->quorum, voter);
    line_printf(&row->line, STYLE_PLAIN, "%d", voter->id);
    line_tab(&row->line, AT_VERDICT);
    line_put(&row->line, styles[verdict], voter_verdict_name(verdict));
    line_tab(&row->line, AT_EPOCH);
    line_printf(&row->line, STYLE_PLAIN, ROW_FORMAT, fmt_count(voter->epoch).text, fmt_count(voter->lag).text,
                verdict == VOTER_LEADER ? "-" : fmt_duration(voter->fetch_age).text);
    if (voter->error)
        line_printf(&row->line, STYLE_DIM, "  %s", voter->error);
}

static bool describe(const Scene *scene, RowId id, Doc *doc)
{
    const QuorumNode *voter = quorum_voter(&scene->snapshot->quorum, (int32_t)id.number);
    if (voter)
        describe_voter(doc, scene->snapshot, voter);
    return voter != NULL;
}

static void explain_empty(const Pane *pane UNUSED, const Scene *scene, Doc *doc)
{
    if (scene->snapshot->mode == MODE_ZOOKEEPER)
        doc_add(doc, ROLE_DIM, 2, "This cluster uses ZooKeeper, and has no KRaft quorum.");
    else if (!explain_unknown_part(scene, PART_QUORUM, doc))
        doc_add(doc, ROLE_WARNING, 2, "No voter is known.");
}

static void summarize(const Pane *pane UNUSED, const Scene *scene, Line *line)
{
    const Quorum *quorum = &scene->snapshot->quorum;
    QuorumState state = quorum_state(scene->snapshot);
    if (state == QUORUM_NO_LEADER)
        line_put(line, STYLE_CRITICAL, "no leader");
    else if (state != QUORUM_UNKNOWN)
        line_printf(line, state == QUORUM_HEALTHY ? STYLE_PLAIN : STYLE_WARNING, "%s, leader %d, epoch %s",
                    quorum_state_name(state), quorum->leader, fmt_count(quorum->epoch).text);
    else if (quorum->voters.count > 0)
        line_put(line, STYLE_WARNING, "state unknown");
}

static Subject subject(const Scene *scene UNUSED, const void *item)
{
    return (Subject){NULL, UNKNOWN, ((const QuorumNode *)item)->id, NULL};
}

const PaneKind quorum_pane = {
    .name = "Quorum",
    .needs_snapshot = true,
    .list = list,
    .identify = identify,
    .format = format,
    .describe = describe,
    .explain_empty = explain_empty,
    .summarize = summarize,
    .name_columns = name_columns,
    .subject = subject,
};
