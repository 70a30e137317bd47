/* Snapshots in a file of JSON lines: a header with the format's version, then one frame for each snapshot.
 * A frame stands alone, and holds all that the snapshot did. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "config/settings.h"
#include "model/snapshot.h"

#define RECORDING_FORMAT 1

/* Each appends one line. */
void recording_write_header(Buf *out);
void recording_write_frame(Buf *out, const Snapshot *snapshot);

/* The last frame, with one reference. A last line that a crash left unfinished is passed over; any other
 * flaw fails with STATUS_BAD_INPUT, naming the file and the line. The path "-" is standard input. */
Snapshot *recording_read(const char *path, Error *error);
/* The same, for a recording in memory; `source` names it in messages. */
Snapshot *recording_parse(const char *text, size_t length, const char *source, Error *error);

/* Records the cluster: one frame if `duration` is 0, else one about every second for that many
 * milliseconds. The file ("-" is standard output) is not touched until there is a frame to write, and each
 * frame is written as it is taken. Fails with STATUS_FAILED, or as observer_survey does. */
bool recording_capture(const Settings *settings, const char *path, int64_t duration, size_t *frames,
                       Error *error);
