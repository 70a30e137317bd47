/* The incident's record: one file of JSON lines for each cluster, only ever appended to, and shared by
 * every kmedic that uses the same state folder. journal/entries.h lists what the lines say.
 * A Journal belongs to one thread; several may be open on one file. */
#pragma once

#include "base/error.h"
#include "base/format.h"
#include "base/json_read.h"
#include "base/json_write.h"
#include "journal/entries.h"

#define JOURNAL_FORMAT 1

typedef struct Journal Journal;

typedef struct Entry {
    EntryType type;
    Level level;
    int64_t at;
    const char *user;
    const char *plan; /* the id of the plan that it concerns, or NULL */
    const char *text; /* not yet gated; may be NULL */
    const cJSON *fields;
} Entry;

/* Touches nothing: the folder is made by the first append, so that reading a cluster works on a read-only
 * home. With a NULL cluster id the journal is empty. Without a folder, reading and appending say why they
 * cannot.
 */
Journal *journal_open(const char *state_dir, const char *cluster_id);
void journal_close(Journal *journal);
/* The cluster's folder, or NULL. */
const char *journal_folder(const Journal *journal);

/* Starts an entry; add its fields to `json`, then append it. `plan` may be NULL. */
void journal_begin(JsonWriter *json, EntryType type, const char *plan);
/* Adds the sentence for the timeline, unless `text` is NULL. */
void journal_put_text(JsonWriter *json, Level level, const char *text);
/* Ends the entry, writes it as one line, syncs it and frees `json`. Fails with STATUS_FAILED. */
bool journal_append(Journal *journal, JsonWriter *json, Error *error);

/* Hands `visit` each entry written since the last call, which is cheap when there is none. An entry lasts
 * only for its visit. A line torn by a crash is passed over, and counted. Fails with STATUS_FAILED if the
 * file cannot be read, has become shorter, or is in a newer kmedic's format. One that was never made is
 * empty. */
bool journal_read(Journal *journal, void (*visit)(void *context, const Entry *entry), void *context,
                  Error *error);
size_t journal_damaged_lines(const Journal *journal);
/* The first damaged line that no crash explains, with its place; or NULL. It may have held anything, so the
 * journal then cannot show that nothing is left to do. */
const char *journal_damage(const Journal *journal);
/* For a visitor that cannot make sense of the entry that it was handed. */
void journal_note_damage(Journal *journal, const char *what);

/* Takes a named lock in the cluster's folder without waiting, until journal_close or the process's end.
 * Fails with STATUS_REFUSED if another holds it, else STATUS_FAILED. */
bool journal_lock(Journal *journal, const char *name, Error *error);
/* Whether any Journal, in any process, holds that lock. */
bool journal_is_locked(const Journal *journal, const char *name);
/* The name of the lock that a plan's runner holds. */
ShortText run_lock_name(const char *plan_id);

/* The clusters that have a journal in a state folder, the most recently written first.
 * Fails with STATUS_FAILED if the folder is NULL or cannot be read. */
bool journal_clusters(Arena *arena, const char *state_dir, StringList *ids, Error *error);
