/* The requests that change partitions: journalled, sent once, and recognised by their effect. */
#pragma once

#include "actions/runner/job.h"

/* Journals the intent, sends each task's request as one batch, and journals what became of each. */
void requests_send(Job *job, Request request, const TaskList *batch);
/* Whether a partition shows the effect of a request. */
bool request_shows(Request request, const Task *task);
