/* What a cluster's journal still holds against the present: cuts, unpaid debts, and the last high
 * watermarks of partitions that lost their leader. Each update reads only the new entries. */
#pragma once

#include "journal/journal.h"
#include "model/snapshot.h"

typedef struct Watermark {
    const char *topic;
    Uuid topic_id;
    int32_t partition, leader_epoch;
    int64_t high_watermark;
} Watermark;

/* All that the journal says of a cut. */
typedef struct TruncationEntry {
    Truncation truncation;
    int64_t row; /* of its plan */
    int32_t leader;
    int64_t last_timestamp, lost_at_least;
    bool groups_complete;
    StringList rewound; /* of its groups */
} TruncationEntry;

typedef struct JournalState JournalState;

/* Never NULL. With a NULL cluster id it stays empty. */
JournalState *journal_state_open(const char *state_dir, const char *cluster_id);
void journal_state_close(JournalState *journalled);

/* Reads what was appended since the last call, by any process. Fails as journal_read does. */
bool journal_state_update(JournalState *journalled, Error *error);
/* Takes in one entry: for a caller that reads a journal itself. */
void journal_state_note(JournalState *journalled, const Entry *entry);

/* The cuts and the unpaid debts, each in the order of their first entry; there are no samples.
 * Valid until the next update or note. */
const Past *journal_state_past(JournalState *journalled);
/* Copies those into an indexed snapshot, and gives each offline partition the last high watermark that
 * was seen under its last leader. Journals each broker that the snapshot is the first to show back from a
 * cut. PART_JOURNAL says why, if the journal may hold more. */
void journal_state_fill(JournalState *journalled, Snapshot *snapshot);

/* Copies an ENTRY_TRUNCATION into the arena. False if it names no partition. */
bool truncation_from_entry(Arena *arena, const Entry *entry, Truncation *truncation);
/* Starts an ENTRY_TRUNCATION, as journal_begin does. `text` may be NULL. */
void truncation_begin_entry(JsonWriter *json, const TruncationEntry *record, const char *text);
