/* The journal's record of where an election ended a log. */
#pragma once

#include "actions/runner/job.h"
#include "journal/state.h"

/* Replaces any earlier record for the same plan and partition. `text` may be NULL. */
void truncations_write(Job *job, const TruncationEntry *record, const char *text);
/* The latest cut of each partition, by whichever plan, in the job's arena. Halts the job if it fails. */
TruncationEntries truncations_read(Job *job);
