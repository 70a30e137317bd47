/* Work on the nodes grows with the square of their number, so a snapshot with absurdly many is refused. */
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

/* For a snapshot that was just indexed. Fails with STATUS_BAD_INPUT, and then it must not be used. */
bool snapshot_within_limits(const Snapshot *snapshot, Error *error);
