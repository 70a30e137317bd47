/* How the quorum's members are doing, and what its history shows. Pure functions of an indexed snapshot; what
 * they return lives in the arena that they are given. */
#pragma once

#include "model/health.h"

/* Members */

typedef enum VoterProgress {
    PROGRESS_UNKNOWN, /* it has not been watched for long enough */
    PROGRESS_MOVING,
    PROGRESS_STUCK,
} VoterProgress;

/* The voter or the observer, or NULL. */
const QuorumNode *quorum_member(const Quorum *quorum, int32_t id);
VoterProgress node_progress(const QuorumNode *node);
/* It claims to lead, beside the quorum's leader. Its verdict is VOTER_BEHIND. */
bool voter_is_rival(const Quorum *quorum, const QuorumNode *node);
IdList voters_rival(Arena *arena, const Quorum *quorum);
/* It runs on another directory than the one that the quorum knows, so it has no vote. Its verdict is
 * VOTER_DOWN. */
bool voter_has_new_disk(const Quorum *quorum, const QuorumNode *node);
IdList voters_on_new_disks(Arena *arena, const Quorum *quorum);
/* The others whose verdict is VOTER_DOWN. */
IdList voters_stopped(Arena *arena, const Quorum *quorum);
/* Two processes fetch the metadata log under its id. */
bool node_is_duplicated(const QuorumNode *node);
/* Each voter has said whom it follows, or is down: no rival can have gone unseen but one that is cut off. */
bool quorum_claims_are_known(const Quorum *quorum);
/* These two leave the rivals out. */
IdList voters_judged(Arena *arena, const Quorum *quorum, VoterVerdict verdict);
IdList voters_trailing(Arena *arena, const Quorum *quorum, VoterProgress progress);
/* It runs, and what it tells clients of the cluster is out of date. */
bool broker_is_stale(const Snapshot *snapshot, const Broker *broker);
/* The cluster does not list it, though it fetches the metadata log. */
bool broker_is_fenced(const Snapshot *snapshot, const Broker *broker);

/* History */

#define ELECTION_WINDOW_MINUTES 10

/* The elections that were seen to be won in that window. */
int quorum_elections(const Quorum *quorum);
/* Since the last of them, or UNKNOWN. */
int64_t quorum_since_election(const Quorum *quorum);
/* How long the present term has been watched; 0 in a single sample. */
int64_t quorum_term_watched(const Quorum *quorum);
/* A majority answers, and has had time to elect a leader. */
bool quorum_fails_to_elect(const Quorum *quorum);
bool quorum_churns(const Quorum *quorum);
