/* What the controller would make of the requests that bring an offline partition back. Pure functions, which
 * only ask model/controller.h. */
#pragma once

#include "model/controller.h"

typedef struct Pick {
    int32_t broker; /* NO_NODE if no replica can be elected, or Kafka would refuse the new list */
    ElectionRule rule;
} Pick;

/* Who wins an unclean election, with the replica list as it is. */
Pick election_pick(const Snapshot *snapshot, const Partition *partition);
/* Who leads once the list is set to `target`, which may itself elect, and an unclean election has followed.
 * If some release that the cluster may run would not elect the first of `target`, the answer is that one's.
 */
Pick election_pick_after(const Snapshot *snapshot, const Partition *partition, IdList target);
