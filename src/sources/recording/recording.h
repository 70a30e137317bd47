/* Reads a cluster over time from a file of JSON lines: a header, then for each frame a moment, and either
 * the whole snapshot or its changes. docs/saved-text.md has the format. A Recording holds an index of the
 * frames, the timeline and one decoded frame, and belongs to one thread. Frames count from 0. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "journal/entries.h"
#include "model/snapshot.h"

#include <sys/types.h>

#define RECORDING_FORMAT 2
#define RECORDING_KIND "kmedic recording"

/* What is known of a frame without decoding it. */
typedef struct Moment {
    int64_t at;
    Level level;          /* of its worst finding; LEVEL_INFO if that is not known */
    bool changed;         /* brokers, counts, findings or the timeline differ from the frame before */
    int64_t silent_since; /* since when no broker had answered; 0 while one did */
    const char *silence;  /* why, if `silent_since` is set */
    const char *mark;     /* a name for the frame, or NULL */
} Moment;

typedef struct Recording Recording;

/* Takes the text, even if it fails. `source` names it in messages. A last line that a crash left unfinished
 * is passed over; any other flaw fails with STATUS_BAD_INPUT and names its line, here or when its frame is
 * decoded. */
Recording *recording_open(Buf *text, const char *source, Error *error);
/* The same for a file that can seek, which it takes, and reads from `start` as frames are asked for. */
Recording *recording_open_file(int fd, off_t start, const char *source, Error *error);
/* NULL is fine. */
void recording_close(Recording *recording);

/* At least 1. */
size_t recording_length(const Recording *recording);
const Moment *recording_moment(const Recording *recording, size_t frame);
/* The timeline up to that frame. It belongs to the recording. */
TimelineLines recording_timeline(const Recording *recording, size_t frame);
/* With one reference. Cheapest for the frame after the last one asked for. */
Snapshot *recording_frame(Recording *recording, size_t frame, Error *error);
/* The frame that `when` names: its number from 1, a local time of day, a timestamp or a mark. NULL names the
 * last. Fails with STATUS_BAD_INPUT. */
bool recording_find(const Recording *recording, const char *when, size_t *frame, Error *error);
