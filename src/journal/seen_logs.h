/* The journal's entry for what a recovery saw of some partitions' logs. */
#pragma once

#include "journal/journal.h"
#include "model/past.h"

/* Each replaces what the journal said of its partition. Fails as journal_append does. */
bool seen_logs_append(Journal *journal, const SeenLogsList *list, Error *error);
/* Copies them into the arena, without those that name no partition. */
SeenLogsList seen_logs_from_entry(Arena *arena, const Entry *entry);
