/* The journal's record of where an election ended a log. */
#pragma once

#include "actions/runner/job.h"
#include "journal/state.h"

typedef LIST(CutRecord) CutRecords;

/* Replaces any earlier record for the same plan and partition. `text` may be NULL. */
void cuts_write(Job *job, const CutRecord *record, const char *text);
/* The latest cut of each partition, by whichever plan, in the job's arena. Halts the job if it fails. */
CutRecords cuts_read(Job *job);
