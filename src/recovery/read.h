/* The steps of a recovery, from whichever source the settings name. */
#pragma once

#include "recovery/recovery.h"
#include "sources/cluster/collector.h"

/* Scans, reads the logs that the steps need, works them out, and remembers what they rest on. It waits on the
 * network. Returns the snapshot that they point into, with one reference; or NULL, as source_read or
 * recovery_of fails. */
Snapshot *recovery_read(Collector *collector, Arena *arena, DiskAnswers answers, Recovery *recovery,
                        Error *error);

/* Appends Recovery.to_note and to_remember to the journal of a live cluster, from which later snapshots have
 * the latter. If that one fails, a `wait` that says so is put before the steps. */
void recovery_remember(const char *state_dir, Arena *arena, const Snapshot *snapshot, Recovery *recovery);
