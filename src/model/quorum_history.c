/* The quorum over time. Kafka tells only the present epoch, so the history is what was watched. */
#include "base/clock.h"
#include "model/quorum_health.h"

enum {
    TERMS_KEPT = 32,
    LONGEST_ELECTION = SECONDS(10),
    /* Restarting three controllers in turn can take three elections. */
    CHURN_ELECTIONS = 4,
    CHURN_ENDS_AFTER = MINUTES(3),
};

static const EpochSpan *present_term(const Quorum *quorum)
{
    return quorum->terms.count ? &quorum->terms.items[quorum->terms.count - 1] : NULL;
}

static void track_node(const Quorum *quorum, QuorumNode *node, const Quorum *before)
{
    const QuorumNode *old = quorum_member(before, node->id);
    if (!old)
        return;
    bool rose =
        quorum->described ? before->described && node->log_end > old->log_end : node->epoch > old->epoch;
    node->moved = rose || old->moved;
    /* Under another leader, or none, it had nothing to follow. */
    bool comparable = quorum->leader == before->leader && quorum->described == before->described;
    node->still_for =
        rose || !comparable ? 0 : MAX_OF(old->still_for, 0) + MAX_OF(quorum->at - before->at, 0);
}

static void track_term(Arena *arena, Quorum *quorum)
{
    if (quorum->epoch == UNKNOWN || (quorum->leader == NO_NODE && !quorum->leaderless))
        return;
    size_t answering = 0;
    FOR_EACH (const QuorumNode, voter, quorum->voters)
        answering += voter->reach == REACH_YES;
    EpochSpan seen = {quorum->at, quorum->leader, quorum->epoch, quorum->epoch,
                      quorum->leaderless && answering < quorum_majority(quorum)};
    const EpochSpan *last = present_term(quorum);
    if (last && last->leader == seen.leader && last->too_few == seen.too_few &&
        (last->epoch == seen.epoch || seen.leader == NO_NODE))
        quorum->terms.items[quorum->terms.count - 1].epoch = MAX_OF(last->epoch, seen.epoch);
    else
        LIST_ADD(arena, quorum->terms, seen);
}

static bool is_calm(const Quorum *quorum)
{
    FOR_EACH (const QuorumNode, voter, quorum->voters) {
        VoterVerdict verdict = voter_verdict(quorum, voter);
        if (verdict != VOTER_LEADER && verdict != VOTER_FOLLOWER)
            return false;
    }
    return quorum->described;
}

void quorum_remember(Arena *arena, Quorum *quorum, const Quorum *before, int64_t at)
{
    quorum->at = at;
    if (before) {
        for (size_t i = before->terms.count > TERMS_KEPT; i < before->terms.count; i++)
            LIST_ADD(arena, quorum->terms, before->terms.items[i]);
        FOR_EACH (QuorumNode, voter, quorum->voters)
            track_node(quorum, voter, before);
        FOR_EACH (QuorumNode, observer, quorum->observers)
            track_node(quorum, observer, before);
    }
    track_term(arena, quorum);
    if (is_calm(quorum))
        quorum->calm_since =
            before && before->calm_since > 0 && before->epoch == quorum->epoch ? before->calm_since : at;
}

/* One election can use up several epochs, so it is the winners that are counted. */
static int count_elections(const Quorum *quorum, int64_t *latest)
{
    int count = 0;
    int32_t led_epoch = UNKNOWN;
    FOR_EACH (const EpochSpan, term, quorum->terms) {
        if (term->leader == NO_NODE || term->epoch <= led_epoch)
            continue;
        led_epoch = term->epoch;
        if (term != quorum->terms.items && quorum->at - term->at <= MINUTES(ELECTION_WINDOW_MINUTES)) {
            count++;
            *latest = term->at;
        }
    }
    return count;
}

int quorum_elections(const Quorum *quorum)
{
    int64_t latest;
    return count_elections(quorum, &latest);
}

int64_t quorum_since_election(const Quorum *quorum)
{
    int64_t latest = 0;
    return count_elections(quorum, &latest) ? MAX_OF(quorum->at - latest, 0) : UNKNOWN;
}

int64_t quorum_term_watched(const Quorum *quorum)
{
    const EpochSpan *term = present_term(quorum);
    return term ? MAX_OF(quorum->at - term->at, 0) : 0;
}

bool quorum_fails_to_elect(const Quorum *quorum)
{
    return quorum->leaderless && quorum_term_watched(quorum) > LONGEST_ELECTION &&
           !present_term(quorum)->too_few;
}

bool quorum_churns(const Quorum *quorum)
{
    const EpochSpan *term = present_term(quorum);
    if (quorum_fails_to_elect(quorum) && term->epoch - term->first_epoch >= CHURN_ELECTIONS)
        return true;
    return quorum_elections(quorum) >= CHURN_ELECTIONS && quorum_since_election(quorum) <= CHURN_ENDS_AFTER;
}
