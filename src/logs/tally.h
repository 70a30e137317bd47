/* Counts one log's messages by cause, and tells a fault from what a restart logs too. */
#pragma once

#include "base/ids.h"
#include "logs/message.h"
#include "logs/signatures.h"
#include "logs/subjects.h"

enum {
    MOST_TALLIES_OF_A_CAUSE = 64, /* further pairs of follower and leader share one that names neither */
    MOST_PARTITIONS = 64,
    MOST_NODES = 32,
    CONTEXTS_KEPT = 8,
};

typedef struct TalliedPartition {
    const char *name;
    int in_burst; /* how many messages of the present burst name it */
} TalliedPartition;

/* The messages of one cause and weight, between one follower and one leader. */
typedef struct Tally {
    CauseId cause;
    Weight weight;
    int32_t follower, leader;

    Arena arena; /* for all that follows */
    int64_t count, first, last;
    int32_t nodes[MOST_NODES];
    size_t node_count;
    LIST(TalliedPartition) partitions;
    bool more_partitions, quorum;
    const char *evidence, *exception;
    int64_t line;

    /* A burst is a run of messages with no long pause and no recovery in it. */
    int64_t burst_first, burst_count, longest_pause;
    int64_t last_message; /* the log's count of messages at the last one */
    int least;
    bool mended; /* a recovery followed the last one */
    bool proven; /* some burst was more than a restart explains */
} Tally;

typedef struct FetchContext {
    char partition[PARTITION_NAME_SIZE];
    int32_t follower, leader;
} FetchContext;

/* The errors that show no known cause, and the last of them, or the last with an exception. */
typedef struct Unexplained {
    int64_t count, line;
    Buf text;
    bool thrown;
} Unexplained;

/* Start one with tallies_init. */
typedef struct Tallies {
    Tally *of_cause[CAUSE_COUNT][MOST_TALLIES_OF_A_CAUSE + WEIGHT_COUNT];
    size_t counts[CAUSE_COUNT];
    int64_t messages, first, last; /* of the whole log */
    int64_t now;                   /* the time of the latest message that had one */
    int32_t epoch;                 /* of the last quorum leader */
    int64_t elected_at;
    FetchContext contexts[CONTEXTS_KEPT];
    size_t context_count;
    Unexplained unexplained;
} Tallies;

void tallies_init(Tallies *tallies);
void tallies_free(Tallies *tallies);
/* A MessageHandler, whose context is the tallies. */
void tallies_take(void *context, const LogMessage *message);

/* `end` is the last time in the log, or UNKNOWN. */
bool tally_is_fault(const Tally *tally, const Tallies *log, int64_t end);
bool tally_has_stopped(const Tally *tally, int64_t end);
