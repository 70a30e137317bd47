/* The quorum as people read it, for the findings, `status`, the pane and the runbook. Text lives in the
 * arena. */
#pragma once

#include "base/doc.h"
#include "model/quorum_health.h"

/* The verdict */

typedef enum QuorumCondition {
    CONDITION_UNKNOWN,
    CONDITION_NONE,
    CONDITION_PASSING,
    CONDITION_STUCK_VOTER,
    CONDITION_TWO_LEADERS,
    CONDITION_CHURN,
    CONDITION_NO_MAJORITY,
} QuorumCondition;

typedef struct QuorumVerdict {
    QuorumCondition condition;
    const char *reason; /* a clause; never NULL */
    bool provisional;   /* another sample, a moment later, may tell more */
} QuorumVerdict;

QuorumVerdict quorum_verdict(Arena *arena, const Snapshot *snapshot);
/* Sentences on what the scan could not learn of the quorum, and what it would take. */
StringList quorum_blind_spots(Arena *arena, const Snapshot *snapshot);

const char *condition_name(QuorumCondition condition);  /* for programs: stuck-voter */
const char *condition_words(QuorumCondition condition); /* for people: stuck voter */
Role condition_role(QuorumCondition condition);
const char *voter_progress_name(VoterProgress progress); /* moving, stuck, or NULL */

/* Words */

/* The evidence, of a quorum that churns. */
const char *quorum_churn_words(Arena *arena, const Quorum *quorum);

typedef struct NodeLabel {
    const char *word; /* leader, catching up, stuck, stale, ... */
    Role role;
} NodeLabel;

NodeLabel node_label(const Snapshot *snapshot, const QuorumNode *node);
/* "5 (101) > 6-9 (none) > 10 (102) at 03:06:11", with at most that many terms; NULL if there is none. */
const char *quorum_history_line(Arena *arena, const Quorum *quorum, size_t most);
/* Tables. Each adds nothing if it would have no rows. */
void describe_voters(Doc *doc, const Snapshot *snapshot);
void describe_terms(Doc *doc, const Quorum *quorum);
/* The verdict, the members, the history and the blind spots. */
void describe_quorum(Doc *doc, const Snapshot *snapshot);
