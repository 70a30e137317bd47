#include "describe/quorum.h"

#include "base/clock.h"
#include "base/format.h"
#include "describe/words.h"

enum {
    SETTLING = SECONDS(10), /* errors about the epoch are to be expected for this long after an election */
};

static const struct {
    const char *name, *words;
    Role role;
} conditions[] = {
    [CONDITION_UNKNOWN] = {"unknown", "cannot tell", ROLE_WARNING},
    [CONDITION_NONE] = {"healthy", "healthy", ROLE_GOOD},
    [CONDITION_PASSING] = {"passing", "passing", ROLE_TEXT},
    [CONDITION_STUCK_VOTER] = {"stuck-voter", "stuck voter", ROLE_WARNING},
    [CONDITION_TWO_LEADERS] = {"two-leaders", "two leaders", ROLE_CRITICAL},
    [CONDITION_CHURN] = {"churn", "churn", ROLE_WARNING},
    [CONDITION_NO_MAJORITY] = {"no-majority", "no majority", ROLE_CRITICAL},
};

const char *condition_name(QuorumCondition condition)
{
    return conditions[condition].name;
}

const char *condition_words(QuorumCondition condition)
{
    return conditions[condition].words;
}

Role condition_role(QuorumCondition condition)
{
    return conditions[condition].role;
}

const char *voter_progress_name(VoterProgress progress)
{
    static const char *const names[] = {[PROGRESS_MOVING] = "moving", [PROGRESS_STUCK] = "stuck"};
    return names[progress];
}

static QuorumVerdict firm(QuorumCondition condition, const char *reason)
{
    return (QuorumVerdict){condition, reason, false};
}

static QuorumVerdict provisional(QuorumCondition condition, const char *reason)
{
    return (QuorumVerdict){condition, reason, true};
}

static const char *say_of(Arena *arena, IdList voters, const char *one, const char *many)
{
    return arena_printf(arena, "%s %s", fmt_nodes("voter", voters).text,
                        one_or_many(voters.count, one, many));
}

const char *quorum_churn_words(Arena *arena, const Quorum *quorum)
{
    if (quorum_fails_to_elect(quorum))
        return arena_printf(arena, "the epoch has climbed for %s, and nobody wins",
                            fmt_duration(quorum_term_watched(quorum)).text);
    return arena_printf(arena, "%d elections within %d min, the last %s ago", quorum_elections(quorum),
                        ELECTION_WINDOW_MINUTES, fmt_duration(quorum_since_election(quorum)).text);
}

static QuorumVerdict without_leader(Arena *arena, const Quorum *quorum)
{
    size_t answering = voters_judged(arena, quorum, VOTER_LEADERLESS).count;
    const char *answers = arena_printf(arena, "%zu of %zu voters answer", answering, quorum->voters.count);
    if (answering < quorum_majority(quorum))
        return firm(CONDITION_NO_MAJORITY,
                    arena_printf(arena, "%s, and it takes %zu", answers, quorum_majority(quorum)));
    if (quorum_churns(quorum))
        return firm(CONDITION_CHURN, quorum_churn_words(arena, quorum));
    if (quorum_fails_to_elect(quorum))
        return firm(CONDITION_NO_MAJORITY, arena_printf(arena, "%s, yet have elected nobody in %s", answers,
                                                        fmt_duration(quorum_term_watched(quorum)).text));
    if (quorum->terms.count > 1)
        return provisional(CONDITION_PASSING,
                           arena_printf(arena, "%s, and an election is under way", answers));
    return provisional(CONDITION_UNKNOWN,
                       arena_printf(arena, "%s, so an election may be under way", answers));
}

static QuorumVerdict with_trouble(Arena *arena, const Quorum *quorum)
{
    IdList down = voters_judged(arena, quorum, VOTER_DOWN);
    IdList stuck = voters_trailing(arena, quorum, PROGRESS_STUCK);
    IdList unwatched = voters_trailing(arena, quorum, PROGRESS_UNKNOWN);
    if (quorum->voters.count - down.count < quorum_majority(quorum))
        return firm(CONDITION_NO_MAJORITY,
                    say_of(arena, down, "has left the leader", "have left the leader"));
    if (stuck.count > 0)
        return firm(CONDITION_STUCK_VOTER, say_of(arena, stuck, "runs, but is behind and makes no progress",
                                                  "run, but are behind and make no progress"));
    IdList replaced = voters_on_new_disks(arena, quorum);
    if (replaced.count > 0)
        return firm(CONDITION_STUCK_VOTER, say_of(arena, replaced, "runs on a new disk, and has no vote",
                                                  "run on new disks, and have no vote"));
    if (down.count > 0)
        return firm(CONDITION_STUCK_VOTER, say_of(arena, down, "is down or cut off", "are down or cut off"));
    if (unwatched.count > 0)
        return provisional(CONDITION_UNKNOWN,
                           say_of(arena, unwatched, "is behind, and one sample cannot show progress",
                                  "are behind, and one sample cannot show progress"));
    return firm(CONDITION_PASSING,
                say_of(arena, voters_trailing(arena, quorum, PROGRESS_MOVING),
                       "is behind, and its log is growing", "are behind, and their logs are growing"));
}

static QuorumVerdict without_trouble(Arena *arena, const Quorum *quorum)
{
    int64_t since = quorum_since_election(quorum);
    if (!quorum->described)
        return firm(CONDITION_UNKNOWN, "the voters agree on a leader, but their lag is not known");
    if (since != UNKNOWN && since < SETTLING)
        return firm(CONDITION_PASSING, arena_printf(arena, "%d was elected %s ago, and every voter follows",
                                                    quorum->leader, fmt_duration(since).text));
    return firm(CONDITION_NONE, "one leader, and every voter keeps up");
}

QuorumVerdict quorum_verdict(Arena *arena, const Snapshot *snapshot)
{
    const Quorum *quorum = &snapshot->quorum;
    const char *error = snapshot->parts[PART_QUORUM].error;
    QuorumState state = quorum_state(snapshot);
    if (snapshot_lacks_quorum(snapshot))
        return firm(CONDITION_UNKNOWN, "this cluster uses ZooKeeper, and has no KRaft quorum");
    if (state == QUORUM_UNKNOWN)
        return firm(CONDITION_UNKNOWN, error ? error : "too little of the quorum was seen");
    if (state == QUORUM_NO_LEADER)
        return without_leader(arena, quorum);

    IdList rivals = voters_rival(arena, quorum);
    if (rivals.count > 0)
        return provisional(CONDITION_TWO_LEADERS,
                           arena_printf(arena, "%s to lead, and so does %d",
                                        say_of(arena, rivals, "claims", "claim"), quorum->leader));
    if (quorum_churns(quorum))
        return firm(CONDITION_CHURN, quorum_churn_words(arena, quorum));
    return state == QUORUM_DEGRADED ? with_trouble(arena, quorum) : without_trouble(arena, quorum);
}

/* Why a voter did not give its own epoch. */
typedef enum Muteness {
    MUTE_NO_ADDRESS,
    MUTE_NO_ROUTE,
    MUTE_NO_HANDSHAKE,
    MUTE_REFUSED,
    MUTE_NOT, /* or it is down, which is a finding and no blind spot */
} Muteness;

static Muteness muteness(const Quorum *quorum, const QuorumNode *voter)
{
    if (voter->epoch != UNKNOWN || voter_verdict(quorum, voter) == VOTER_DOWN)
        return MUTE_NOT;
    if (!voter->error)
        return MUTE_NO_ADDRESS;
    return voter->reach == REACH_NO    ? MUTE_NO_ROUTE
           : voter->reach == REACH_YES ? MUTE_REFUSED
                                       : MUTE_NO_HANDSHAKE;
}

StringList quorum_blind_spots(Arena *arena, const Snapshot *snapshot)
{
    static const char *const needs[] = {
        [MUTE_NO_ADDRESS] = "a live connection to the controller listener; --bootstrap-controller names it",
        [MUTE_NO_ROUTE] = "a route to the controller listener; --address-map serves for a tunnel",
        [MUTE_NO_HANDSHAKE] = "the controller listener's security settings, in --controller-config",
        [MUTE_REFUSED] = "the permission ClusterAction on the cluster",
    };
    const Quorum *quorum = &snapshot->quorum;
    StringList spots = {0};
    if (snapshot_lacks_quorum(snapshot))
        return spots;
    for (Muteness kind = 0; kind < MUTE_NOT; kind++) {
        IdList ids = {0};
        FOR_EACH (const QuorumNode, voter, quorum->voters)
            if (muteness(quorum, voter) == kind)
                ids = ids_with(arena, ids, voter->id);
        if (ids.count == 0)
            continue;
        const char *error = quorum_voter(quorum, ids.ids[0])->error;
        const char *spot =
            arena_printf(arena, "No epoch from %s (%s), so a second leader could go unseen. It takes %s.",
                         fmt_nodes("voter", ids).text, error ? error : "not asked", needs[kind]);
        LIST_ADD(arena, spots, spot);
    }
    if (!quorum->described && !quorum->leaderless)
        LIST_ADD(arena, spots,
                 "No lag or last contact. They take an answer from the quorum's leader, and the permission "
                 "Describe on the cluster.");
    return spots;
}
