#include "describe/quorum.h"
#include "base/format.h"
#include "base/table.h"

static NodeLabel observer_label(const Snapshot *snapshot, const QuorumNode *node)
{
    const Broker *broker = snapshot_broker(snapshot, node->id);
    if (node_is_duplicated(node))
        return (NodeLabel){"duplicate", ROLE_WARNING};
    if (broker && broker_is_stale(snapshot, broker))
        return (NodeLabel){"stale", ROLE_WARNING};
    if (broker && broker_is_fenced(snapshot, broker))
        return (NodeLabel){"fenced", ROLE_WARNING};
    /* Before Kafka 3.3 the leader does not say that an observer has fallen silent. */
    VoterVerdict verdict = voter_verdict(&snapshot->quorum, node);
    if (verdict == VOTER_DOWN || (broker && broker->state == BROKER_DOWN))
        return (NodeLabel){"silent", ROLE_WARNING};
    return verdict == VOTER_BEHIND ? (NodeLabel){"behind", ROLE_WARNING} : (NodeLabel){"observer", ROLE_TEXT};
}

NodeLabel node_label(const Snapshot *snapshot, const QuorumNode *node)
{
    static const Role roles[] = {
        [VOTER_UNKNOWN] = ROLE_DIM,    [VOTER_LEADER] = ROLE_GOOD,   [VOTER_FOLLOWER] = ROLE_TEXT,
        [VOTER_BEHIND] = ROLE_WARNING, [VOTER_DOWN] = ROLE_CRITICAL, [VOTER_LEADERLESS] = ROLE_CRITICAL,
    };
    static const char *const trailing[] = {
        [PROGRESS_UNKNOWN] = "behind", [PROGRESS_MOVING] = "catching up", [PROGRESS_STUCK] = "stuck"};
    const Quorum *quorum = &snapshot->quorum;
    if (!quorum_voter(quorum, node->id))
        return observer_label(snapshot, node);
    if (voter_is_rival(quorum, node))
        return (NodeLabel){"also leads", ROLE_CRITICAL};
    if (voter_has_new_disk(quorum, node))
        return (NodeLabel){"new disk", ROLE_CRITICAL};
    VoterVerdict verdict = voter_verdict(quorum, node);
    return (NodeLabel){verdict == VOTER_BEHIND ? trailing[node_progress(node)] : voter_verdict_name(verdict),
                       roles[verdict]};
}

static const char *epochs_of(Arena *arena, const EpochSpan *term)
{
    return term->first_epoch == term->epoch ? arena_printf(arena, "%d", term->epoch)
                                            : arena_printf(arena, "%d-%d", term->first_epoch, term->epoch);
}

static const char *leader_of(Arena *arena, const EpochSpan *term)
{
    return term->leader == NO_NODE ? "none" : arena_printf(arena, "%d", term->leader);
}

const char *quorum_history_line(Arena *arena, const Quorum *quorum, size_t most)
{
    size_t count = quorum->terms.count, first = count > most ? count - most : 0;
    if (count == 0)
        return NULL;
    Buf text = {0};
    buf_puts(&text, first ? "..." : "");
    for (size_t i = first; i < count; i++) {
        const EpochSpan *term = &quorum->terms.items[i];
        buf_printf(&text, "%s%s (%s)", i ? " > " : "", epochs_of(arena, term), leader_of(arena, term));
    }
    buf_printf(&text, " %s %s", count > 1 ? "at" : "since before",
               fmt_time(quorum->terms.items[count - 1].at).text);
    return buf_finish(&text, arena);
}

static void describe_members(Doc *doc, const Snapshot *snapshot, const char *kind, const QuorumNode *nodes,
                             size_t count)
{
    const Quorum *quorum = &snapshot->quorum;
    if (count == 0)
        return;
    doc_gap(doc);
    Table table = {.doc = doc};
    TABLE_HEAD(&table, kind, "STATE", ">EPOCH", ">LAG", ">LAST FETCH", "ADDRESS", "");
    for (const QuorumNode *node = nodes; node != nodes + count; node++)
        TABLE_ROW(&table, fmt_ids(IDS(node->id)).text, node_label(snapshot, node).word,
                  quorum_voter(quorum, node->id) ? fmt_count(node->epoch).text : "",
                  fmt_count(node->lag).text,
                  node->id == quorum->leader ? "-" : fmt_duration(node->fetch_age).text,
                  node->host ? fmt_address(node->host, node->port).text : "",
                  node->host && node->error ? node->error : "");
    table_end(&table, 0);
}

void describe_voters(Doc *doc, const Snapshot *snapshot)
{
    describe_members(doc, snapshot, "VOTER", snapshot->quorum.voters.items, snapshot->quorum.voters.count);
}

void describe_terms(Doc *doc, const Quorum *quorum)
{
    if (quorum->terms.count == 0)
        return;
    doc_gap(doc);
    Table table = {.doc = doc};
    TABLE_HEAD(&table, "EPOCH", "LEADER", "SINCE");
    for (size_t i = quorum->terms.count; i-- > 0;) {
        const EpochSpan *term = &quorum->terms.items[i];
        TABLE_ROW(&table, epochs_of(doc->arena, term),
                  term->too_few ? "none: too few voters" : leader_of(doc->arena, term),
                  arena_printf(doc->arena, "%s%s", i ? "" : "before ", fmt_time(term->at).text));
    }
    table_end(&table, 0);
}

void describe_quorum(Doc *doc, const Snapshot *snapshot)
{
    QuorumVerdict verdict = quorum_verdict(doc->arena, snapshot);
    doc_add(doc, condition_role(verdict.condition), 0, "Verdict: %s: %s.", condition_words(verdict.condition),
            verdict.reason);
    describe_voters(doc, snapshot);
    describe_members(doc, snapshot, "OBSERVER", snapshot->quorum.observers.items,
                     snapshot->quorum.observers.count);
    if (snapshot->quorum.terms.count > 1)
        describe_terms(doc, &snapshot->quorum);
    StringList spots = quorum_blind_spots(doc->arena, snapshot);
    if (spots.count > 0)
        doc_gap(doc);
    FOR_EACH (const char *, spot, spots)
        doc_add(doc, ROLE_DIM, 0, "%s", *spot);
}
