/* The entries that have several readers or writers. A *_begin_entry starts one, as journal_begin does. A
 * *_from_entry reads what it can: a member that is missing, or of the wrong type, is unknown. */
#pragma once

#include "journal/journal.h"
#include "model/past.h"

/* A change that a console saw. Its subject and state keep two consoles from both writing it. */
typedef struct ObservedEntry {
    const char *subject, *state; /* such as "broker 1" and "down"; NULL if they were not recorded */
    const char *finding;         /* the id of the finding that came or went, or NULL */
    int64_t unwatched_until;     /* when the console was opened, if it found this state; or UNKNOWN */
    int64_t gaps;                /* 0 if it tells of none */
} ObservedEntry;

void observed_begin_entry(JsonWriter *json, ObservedEntry observed, Level level, const char *text);
/* Its strings last as long as the entry. */
ObservedEntry observed_from_entry(const Entry *entry);

/* All that the journal says of a truncation. */
typedef struct TruncationEntry {
    Truncation truncation;
    int64_t row; /* of its plan */
    int32_t leader;
    int64_t last_timestamp; /* of the last record that was kept */
    int64_t lost_at_least;
    bool groups_complete;
    StringList rewound; /* of its groups */
} TruncationEntry;

typedef LIST(TruncationEntry) TruncationEntries;

/* `text` may be NULL. */
void truncation_begin_entry(JsonWriter *json, const TruncationEntry *record, const char *text);
/* Copies it into the arena. False if it names no partition. */
bool truncation_from_entry(Arena *arena, const Entry *entry, TruncationEntry *record);
/* When the election was. The entry may be much later, since each rewind of a group writes it again. */
int64_t truncation_entry_time(const Entry *entry);

/* `type` is ENTRY_PENDING_REVERT or ENTRY_REVERTED. */
void revert_begin_entry(JsonWriter *json, EntryType type, const PendingRevert *revert);
/* Copies either type into the arena. False if it names no config. */
bool revert_from_entry(Arena *arena, const Entry *entry, PendingRevert *revert);

/* Whether it is an ENTRY_FINISHED that leaves `resume` nothing to do. */
bool entry_closes_plan(const Entry *entry);
