/* Which cluster's journal `report` and `history` mean. */
#pragma once

#include "cli/command.h"

/* Reads the cluster or file that was named, unless --cluster-id was given. `*present` is that snapshot, for
 * the caller to release, or NULL. `*cluster_id` is NULL only for a file that names no cluster.
 *
 * A named cluster that does not answer is the one that last answered at those addresses. With nothing named,
 * it is that of the state folder's only journal. Fails with STATUS_FAILED if there is no such journal, and
 * with STATUS_BAD_INPUT if a choice is needed or wrong. */
bool journals_choose(Invocation *call, const char **cluster_id, Snapshot **present, Error *error);
