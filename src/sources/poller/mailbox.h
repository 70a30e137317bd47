/* Where the poller's thread and the console's meet. Every function may be called from either. */
#pragma once

#include "sources/poller/poller.h"
#include "sources/poller/timeline.h"

#include <pthread.h>

/* What the console has asked for. */
typedef struct Wishes {
    Arena arena; /* holds the focus */
    Focus focus;
    bool new_focus, sweep;
} Wishes;

/* A line of the timeline that the journal did not take. */
typedef struct Unsaved {
    int64_t at;
    Tone tone;
    const char *text;
    const char *why; /* NULL if there is no journal yet, as before any broker has answered */
} Unsaved;

typedef LIST(Unsaved) UnsavedList;

typedef struct Desk {
    Appraiser *appraise;   /* may be NULL */
    pthread_mutex_t mutex; /* guards all below */
    int bell[2];           /* a pipe, with a byte in it while there is news */
    bool ringing;
    Poll poll;
    Wishes wishes;
    Arena unsaved_arena;
    UnsavedList unsaved;
} Desk;

/* Fails with STATUS_FAILED. */
bool desk_open(Desk *desk, Error *error);
void desk_close(Desk *desk);

/* Retains the snapshot, which may be NULL. `silence` is NULL while a broker answers. Only one thread may
 * publish; with an appraiser, a new snapshot must not be shared yet. */
void desk_publish(Desk *desk, const Snapshot *snapshot, const Error *silence);
/* Names the broker that answers, until the next silence. With no host, it names none. */
void desk_set_via(Desk *desk, Address broker);
Poll desk_take(Desk *desk);
/* The id of the published snapshot's cluster, or NULL. */
const char *desk_cluster(Desk *desk, Arena *arena);

/* True if the focus is new in a way that is worth a look before the next second's. */
bool desk_set_focus(Desk *desk, const Focus *focus);
void desk_ask_sweep(Desk *desk);
/* Brings `wishes` up to date. The flags are only ever raised; the caller lowers them, and frees the arena. */
void desk_take_wishes(Desk *desk, Wishes *wishes);

void desk_add_unsaved(Desk *desk, Unsaved line);
UnsavedList desk_take_unsaved(Desk *desk, Arena *arena);

Desk *poller_desk(Poller *poller);
