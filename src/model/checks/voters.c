/* The KRaft quorum. */
#include "model/checks/checks.h"

static IdList voters_judged(const Survey *survey, VoterVerdict verdict)
{
    const Quorum *quorum = &survey->snapshot->quorum;
    IdList ids = {0};
    FOR_EACH (const QuorumNode, voter, quorum->voters)
        if (voter_verdict(quorum, voter) == verdict)
            ids = ids_with(survey->arena, ids, voter->id);
    return ids;
}

static void show_voters(const Survey *survey, Doc *doc)
{
    const Quorum *quorum = &survey->snapshot->quorum;
    if (quorum->voters.count == 0)
        return;
    doc_gap(doc);
    doc_add(doc, ROLE_TABLE, 0, "%-7s %-10s %6s %8s %11s  %s", "VOTER", "STATE", "EPOCH", "LAG", "LAST FETCH",
            "ADDRESS");
    FOR_EACH (const QuorumNode, voter, quorum->voters)
        doc_add(doc, ROLE_TABLE, 0, "%-7d %-10s %6s %8s %11s  %s", voter->id,
                voter_verdict_name(voter_verdict(quorum, voter)), fmt_count(voter->epoch).text,
                fmt_count(voter->lag).text, fmt_duration(voter->fetch_age).text,
                voter->host ? arena_printf(survey->arena, "%s:%d", voter->host, voter->port) : "?");
}

static void report_no_leader(Survey *survey)
{
    const Quorum *quorum = &survey->snapshot->quorum;
    size_t answering = voters_judged(survey, VOTER_LEADERLESS).count;
    const char *tally = quorum->voters.count
                            ? arena_printf(survey->arena, "%zu of %zu voters answer, and it takes %zu",
                                           answering, quorum->voters.count, quorum_majority(quorum))
                            : "nothing in the cluster can change";
    Finding *finding = survey_report(survey, FINDING_QUORUM_NO_LEADER, SEVERITY_CRITICAL,
                                     "the quorum has no leader: %s", tally);
    finding->brokers = voters_judged(survey, VOTER_DOWN);
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "No election, move or change of settings can happen. The brokers serve their last view, however "
            "old: a "
            "dead broker still shows as a leader, with a full ISR.");
    if (answering >= quorum_majority(quorum))
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "A majority runs, so check that the controllers can reach each other.");
    else
        doc_add(&finding->doc, ROLE_TEXT, 0, "Bring back %s first, with the metadata log intact.",
                finding->brokers.count ? fmt_nodes("voter", finding->brokers).text : "the controllers");
    show_voters(survey, &finding->doc);
}

static void report_down(Survey *survey, IdList down)
{
    const Quorum *quorum = &survey->snapshot->quorum;
    size_t running = quorum->voters.count - down.count;
    const char *margin =
        running > quorum_majority(quorum)
            ? arena_printf(survey->arena, "the quorum can lose %zu more", running - quorum_majority(quorum))
            : "one more loss stops the quorum";
    bool lost = running < quorum_majority(quorum);
    Finding *finding =
        survey_report(survey, FINDING_VOTER_DOWN, lost ? SEVERITY_CRITICAL : SEVERITY_WARNING, "%s down: %s",
                      fmt_nodes("voter", down).text, lost ? "the leader has lost its majority" : margin);
    finding->brokers = down;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "%zu of %zu voters take part, and a majority is %zu. Restart no other controller until that is "
            "mended.",
            running, quorum->voters.count, quorum_majority(quorum));
    show_voters(survey, &finding->doc);
}

static const char *how_far(const Survey *survey, IdList behind)
{
    const Quorum *quorum = &survey->snapshot->quorum;
    const QuorumNode *voter = quorum_voter(quorum, behind.ids[0]);
    if (behind.count > 1)
        return "are";
    if (voter->epoch != UNKNOWN && voter->epoch < quorum->epoch)
        return arena_printf(survey->arena, "is %s",
                            fmt_counted((int64_t)quorum->epoch - voter->epoch, "epoch").text);
    return voter->lag > 0 ? arena_printf(survey->arena, "is %s", fmt_counted(voter->lag, "record").text)
                          : "is";
}

static void report_behind(Survey *survey, IdList behind)
{
    Finding *finding =
        survey_report(survey, FINDING_VOTER_BEHIND, SEVERITY_WARNING, "%s %s behind the quorum's leader",
                      fmt_nodes("voter", behind).text, how_far(survey, behind));
    finding->brokers = behind;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "Just after a restart or an election this passes. If it lasts, check the voter's disk, its "
            "pauses and its "
            "route to the leader, and do not count it towards a majority.");
    show_voters(survey, &finding->doc);
}

void check_quorum(Survey *survey)
{
    QuorumState state = quorum_state(survey->snapshot);
    if (state == QUORUM_NO_LEADER)
        report_no_leader(survey);
    if (state != QUORUM_DEGRADED)
        return;
    IdList down = voters_judged(survey, VOTER_DOWN), behind = voters_judged(survey, VOTER_BEHIND);
    if (down.count > 0)
        report_down(survey, down);
    if (behind.count > 0)
        report_behind(survey, behind);
}
