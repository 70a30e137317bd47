/* A cluster's folder within the state folder. Private to src/journal. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define JOURNAL_FILE "journal.jsonl"

/* The path of a cluster's folder. The id comes from outside, so it is encoded to stay one plain name. */
const char *folder_path(Arena *arena, const char *state_dir, const char *cluster_id);

/* Opens a file of that folder for writing, and makes whatever is missing. A new state folder is private;
 * within one that a group may write to, new files are the group's too. Returns -1 with STATUS_FAILED. */
int folder_open_file(const char *state_dir, const char *folder, const char *path, int flags, Error *error);
