/* Turns what a poller shows into the lines of a recording. */
#pragma once

#include "sources/recording/recording.h"

/* Zeroed, it is ready. End with recorder_free. */
typedef struct Recorder {
    size_t frames;
    Buf frame, summary;  /* the last frame, and what of it counts as a change */
    size_t patched;      /* bytes of changes since the last whole frame */
    uint64_t last_event; /* the serial of the newest timeline line written */
} Recorder;

/* Appends the lines for one more frame, after the header if it is the first. `silent_since` and `silence`
 * are as in a Moment. Of the timeline, it writes what it has not written yet. */
void recorder_add(Recorder *recorder, Buf *out, const Snapshot *snapshot, int64_t silent_since,
                  const char *silence, const TimelineLines *timeline);
void recorder_free(Recorder *recorder);
