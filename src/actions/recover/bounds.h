/* The limits within which a recovery's plans must stay. They are taken from the drafts that a review shows,
 * and each fresh draft is held to them. All of it is pure, and lives in the arena given. */
#pragma once

#include "actions/plan/plan.h"

/* A partition that may lose records. */
typedef struct LossBound {
    const char *topic;
    Uuid topic_id;
    int32_t partition, leader_epoch;
    int32_t leader; /* the winner; NO_NODE if no record is kept, whoever leads */
    int64_t kept;   /* the winner's log end */
    int64_t lost_at_least;
    int64_t erased; /* from the other live replicas */
} LossBound;

/* A change that is covered only as it was shown. */
typedef struct ExactBound {
    const char *action;
    const char *subject; /* such as "orders-7" */
    const char *change;  /* such as "offset 9000 for group billing" */
} ExactBound;

typedef struct RecoveryBounds {
    LIST(LossBound) losses; /* by topic and partition */

    /* All the reassignments together. */
    IdList from, to; /* the brokers that may give replicas up, and get them */
    int64_t copies, bytes;
    int64_t unsized; /* of the copies, those whose size is not known */
    int64_t throttle;

    LIST(ExactBound) exact; /* sorted */
    bool restores_leaders;  /* of any partition */
} RecoveryBounds;
