/* A cluster's folder within the state folder. Private to src/journal. */
#pragma once

#include "base/error.h"
#include "base/json_write.h"

#define JOURNAL_FILE "journal.jsonl"
#define NO_STATE_FOLDER "HOME is not set, so the journals cannot be found; name their folder with --state-dir"

/* The path of a cluster's folder. The id comes from outside, so it is encoded to stay one plain name. */
const char *folder_path(Arena *arena, const char *state_dir, const char *cluster_id);

/* Opens a file of that folder for writing, and makes whatever is missing. A new state folder is private;
 * within one that a group may write to, the files are the group's too. Returns -1 with STATUS_FAILED. */
int folder_open_file(const char *state_dir, const char *folder, const char *path, int flags, Error *error);
/* Waits up to `patience` milliseconds for an exclusive lock. On failure errno says why. */
bool folder_lock_file(int fd, int64_t patience);
/* Ends the open object, appends it as one line to a file opened with O_APPEND, and syncs it. A line that a
 * crash left unfinished is ended first. Always closes `fd` and frees `json`. Fails with STATUS_FAILED; if
 * `fd` is -1 it leaves the error as it was. */
bool folder_append(int fd, const char *path, JsonWriter *json, Error *error);
/* After a path could not be opened: whether that is only because it was never made. Keeps errno. */
bool folder_lacks(const char *path);
