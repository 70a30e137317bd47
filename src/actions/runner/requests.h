/* The requests that change partitions: journalled, sent once, and recognised by their effect. */
#pragma once

#include "actions/runner/job.h"

/* Journals the intent, sends each task's request as one batch, and journals what became of each. */
void requests_send(Job *job, ChangeKind request, const RowTasks *batch);
/* Whether a partition shows the effect of a request. */
bool change_shows(ChangeKind request, const RowTask *task);
