/* What the actions that copy replicas share. */
#pragma once

#include "actions/plan/plan.h"

/* The size of one replica: the largest that a broker reported, or UNKNOWN. */
int64_t reassignment_size(const Partition *partition);
/* How many new replicas a row has to copy. */
size_t reassignment_copies(const PlanRow *row);
/* The least time that the plan takes at its throttle, in milliseconds, for the sizes that are known. */
int64_t reassignment_duration(const Plan *plan);

/* These three are for an action's descriptor. */
bool reassignment_admits(const Plan *plan, const PlanRow *row, Error *error);
void reassignment_explain(const Plan *plan, size_t row_limit, Doc *doc);
void reassignment_explain_command(const Plan *plan, Doc *doc);
