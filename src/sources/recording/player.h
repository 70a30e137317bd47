/* A position in a recording, which moves by itself while it plays. It belongs to one thread, and decodes a
 * frame only when it is asked for, so that a held key costs one frame for each draw. */
#pragma once

#include "sources/recording/recording.h"

#define PLAYER_PACE 500 /* milliseconds for each frame */

typedef struct Player {
    Recording *recording;
    size_t frame; /* the one shown */
    size_t goal;  /* the one to show next; the caller may set it */
    bool playing;
    int64_t due;   /* of the next step while playing, on clock_monotonic */
    Error problem; /* why the last goal could not be shown; the caller resets it to STATUS_DONE */
} Player;

const Moment *player_moment(const Player *player);

/* These pause. A step of 1 or -1 stops at either end. */
void player_go(Player *player, size_t frame);
void player_step(Player *player, int step);
/* False, staying put, if no frame that way is a change. */
bool player_seek_change(Player *player, int step);
/* Plays, from the start if it is at the end; or pauses. */
void player_toggle(Player *player, int64_t now);

/* The frame to show in place of the last, for the caller to release; or NULL if there is none. */
Snapshot *player_advance(Player *player, int64_t now);
