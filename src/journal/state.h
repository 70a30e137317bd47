/* What a cluster's journal adds up to: truncations, pending reverts, the logs that a recovery saw, and the
 * last high watermarks of partitions that lost their leader. Each update reads only the new entries. */
#pragma once

#include "journal/typed_entries.h"
#include "model/snapshot.h"

typedef struct JournalState JournalState;

/* Never NULL. With a NULL cluster id it stays empty. */
JournalState *journal_state_open(const char *state_dir, const char *cluster_id);
void journal_state_close(JournalState *state);

/* Reads what was appended since the last call, by any process. Fails as journal_read does. */
bool journal_state_update(JournalState *state, Error *error);
/* Takes in one entry: for a caller that reads a journal itself. */
void journal_state_note(JournalState *state, const Entry *entry);

/* The truncations, without the groups that were rewound, and the pending reverts; each in the order of their
 * first entry. Valid until the next update or note. */
const Past *journal_state_past(JournalState *state);
/* Every truncation, whole, by topic and partition. The list is in the arena; what it points to lasts as long
 * as the state. */
TruncationEntries journal_state_truncations(const JournalState *state, Arena *arena);
/* The same, but for each partition only the one that was written last, by whichever plan. */
TruncationEntries journal_state_last_truncations(const JournalState *state, Arena *arena);

/* Appends to the journal each broker that this indexed snapshot is the first to show back after a truncation.
 * If that fails, another process only warns needlessly of the broker's next start. */
void journal_state_record_rejoined(JournalState *state, const Snapshot *snapshot);
/* Copies the past into an indexed snapshot, and gives each offline partition the last high watermark that
 * was seen under its last leader. PART_JOURNAL says why, if the journal may hold more. */
void journal_state_fill(JournalState *state, Snapshot *snapshot);
/* Appends to the journal what a filled snapshot shows to be over of the logs that a recovery saw. A later
 * snapshot may no longer show it. */
void journal_state_record_caught_up(JournalState *state, const Snapshot *snapshot);
