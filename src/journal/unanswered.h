/* The requests that brokers may still be holding while they wait for ZooKeeper. They are kept in a small file
 * beside the journal, so that every run with this state folder knows them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Times are on the wall clock. */
typedef struct Unanswered {
    int32_t broker; /* NO_NODE: it went to an address that may lead to any broker */
    int64_t sent_at;
    int64_t due;       /* until then its sender may be waiting for it */
    int64_t epochs;    /* a sum that rises when the metadata changes; UNKNOWN if it was not taken */
    bool timed_out;    /* its sender waited in vain, as opposed to being stopped */
    bool seen_missing; /* since it was sent, ZooKeeper was silent or did not list the broker */
} Unanswered;

typedef struct UnansweredFile {
    LIST(Unanswered) requests;
    const char *path;
    int descriptor;
    size_t size;
} UnansweredFile;

/* Reads the file, and keeps other runs out of it until it is closed, which must be soon. Where the state
 * folder is NULL or cannot be written, a private one under $TMPDIR serves. Fails with STATUS_FAILED. */
bool unanswered_open(UnansweredFile *file, Arena *arena, const char *state_dir, const char *cluster_id,
                     Error *error);
/* Writes the requests back. Fails with STATUS_FAILED, and is closed all the same. */
bool unanswered_close(UnansweredFile *file, Error *error);
