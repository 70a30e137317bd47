/* An evacuation that drops dead replicas without replacing them lowers the replication factor. That is a debt
 * in the journal, until the replicas are back or an operator sets a factor. */
#pragma once

#include "actions/runner/job.h"

/* Whether the plan takes replicas from this row that nobody asked it to. */
bool lowering_is_forced(const Plan *plan, const PlanRow *row);
/* Journals the debts of the tasks that are about to start. */
void lowering_record(Job *job, const RowTasks *starting);
/* After a move's last round: settles the debts of its topics that no longer stand. */
void lowering_settle(Job *job);
