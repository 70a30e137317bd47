/* Follows logs on a thread of its own as they grow, rotate, are truncated or first appear.
 * One other thread calls these functions, and none of them waits for a file. */
#pragma once

#include "base/error.h"
#include "logs/digest.h"

typedef struct LogWatcher LogWatcher;

/* Copies the paths, and reads each file from its start. A file that is missing is a gap in the digest, not
 * a failure. Fails with STATUS_BAD_INPUT for "-", and with STATUS_FAILED if there is no thread to be had. */
LogWatcher *log_watcher_start(const StringList *paths, Error *error);
/* Ends the thread within a moment, and frees the watcher. Digests that were taken live on. NULL is fine. */
void log_watcher_stop(LogWatcher *watcher);

/* The newest digest, for the caller to release; NULL before the first. */
const LogDigest *log_watcher_take(LogWatcher *watcher);
