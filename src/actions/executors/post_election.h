/* What is checked once an unclean election has brought the leaders back. It changes nothing in the cluster,
 * and its results go to the journal. */
#pragma once

#include "actions/runner/job.h"

void post_election_conclude(Job *job);

/* Its part that reads the groups again, and adds those that were hidden to the truncations: the plan's own,
 * and the earlier ones that a coordinator which this plan brought back had hidden them from. */
void post_election_groups(Job *job, Snapshot *snapshot, const TruncationEntries *truncations);
