/* A cluster's folder within the state folder. Private to src/journal. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define JOURNAL_FILE "journal.jsonl"
#define NO_STATE_FOLDER "HOME is not set, so the journals cannot be found; name their folder with --state-dir"

/* The path of a cluster's folder. The id comes from outside, so it is encoded to stay one plain name. */
const char *folder_path(Arena *arena, const char *state_dir, const char *cluster_id);

/* Opens a file of that folder for writing, and makes whatever is missing. A new state folder is private;
 * within one that a group may write to, the files are the group's too. Returns -1 with STATUS_FAILED. */
int folder_open_file(const char *state_dir, const char *folder, const char *path, int flags, Error *error);
/* Appends a line, which has its newline, to a file opened with O_APPEND, and syncs it. A line that a crash
 * left unfinished is ended first. On failure errno says why. */
bool folder_append_line(int fd, const Buf *line);
/* After a path could not be opened: whether that is only because it was never made. Keeps errno. */
bool folder_lacks(const char *path);
