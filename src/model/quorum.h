/* The KRaft quorum, as part of a snapshot. */
#pragma once

#include "base/arena.h"

typedef enum Reach {
    REACH_UNKNOWN, /* not asked, as when its address is not known */
    REACH_YES,
    REACH_NO,
} Reach;

typedef struct QuorumNode {
    int32_t id;
    const char *host;
    int port;

    /* What the node says of itself. */
    Reach reach;
    const char *error; /* why it did not say */
    int32_t epoch, leader;

    /* What the quorum's leader says of it. The ages are on the leader's clock. */
    int64_t log_end, lag;
    int64_t fetch_age, caught_up_age;
} QuorumNode;

/* Meaningful unless the mode is ZooKeeper; PART_QUORUM says what could not be learned. */
typedef struct Quorum {
    bool described;  /* a leader answered for the whole quorum */
    bool leaderless; /* seen to have no leader, which is more than not knowing of one */
    int32_t leader, epoch;
    int64_t high_watermark;
    LIST(QuorumNode) voters, observers; /* by id */
} Quorum;

/* A node of which nothing but its id is known. */
QuorumNode quorum_node(int32_t id);
