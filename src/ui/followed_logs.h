/* The logs that the console follows, and what it has announced. Nothing here waits for a file's contents.
 */
#pragma once

#include "findings/findings.h"
#include "logs/watcher.h"
#include "sources/poller/timeline.h"

typedef struct FollowedLogs {
    Arena arena;
    StringList paths;
    LogWatcher *watcher;              /* NULL without paths */
    const LogDigest *digest;          /* the newest; NULL before the first */
    LIST(struct Announced) announced; /* what the timeline last said of each cause */
} FollowedLogs;

/* Fails as log_watcher_start does. Close it either way. */
bool followed_logs_open(FollowedLogs *followed, const StringList *paths, Error *error);
void followed_logs_close(FollowedLogs *followed);
/* Follows one more file. Fails with STATUS_BAD_INPUT if it cannot be read or is followed already. */
bool followed_logs_add(FollowedLogs *followed, const char *path, Error *error);
/* Takes the newest digest, and tells the timeline of each cause that has begun or stopped. True if changed.
 */
bool followed_logs_refresh(FollowedLogs *followed, Timeline *timeline, int64_t now);

/* Why the logs were not read in full, or NULL. */
const char *followed_logs_problem(const FollowedLogs *followed, Arena *arena);
