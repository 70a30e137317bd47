/* An evacuation or a restart that drops dead replicas without replacing them lowers the replication factor.
 * The journal keeps that as still to revert, until the replicas are back or an operator sets a factor. */
#pragma once

#include "actions/runner/job.h"

/* Whether the plan takes replicas from this row that nobody asked it to. */
bool lowering_is_forced(const Plan *plan, const PlanRow *row);
/* Journals the pending reverts of the tasks that are about to start. */
void lowering_record(Job *job, const RowTasks *starting);
/* After a plan's last round: closes the pending reverts of its topics that are no longer needed. */
void lowering_settle(Job *job);
