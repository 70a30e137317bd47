/* Finds the epoch of a log's last record, and where the epochs before it end, by asking the replica where
 * one epoch after another ends. Pure: the caller does the asking. */
#pragma once

#include "kafka/api/fetch.h"
#include "model/snapshot.h"

#define EPOCHS_KEPT 8

typedef struct EpochSearch {
    ReplicaLog *log;
    int32_t question; /* the epoch to ask about next; UNKNOWN when the search is over */
    int32_t below;    /* the highest epoch seen to end before the log does */
    int32_t above;    /* the lowest that cannot end before it, or UNKNOWN */
    bool above_seen;  /* the replica has named `above` as an epoch of its own */
} EpochSearch;

/* The log's start and end must have been read. `leader_epoch` is the partition's, and only a first guess. */
EpochSearch epoch_search_begin(ReplicaLog *log, int32_t leader_epoch);
/* Takes the answer to `question`, and fills the log from the arena. False if the search has failed. */
bool epoch_search_step(EpochSearch *search, const EpochAnswer *answer, Arena *arena);
