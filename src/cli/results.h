/* How `apply` and `resume` show a runner at work, and what came of it. */
#pragma once

#include "actions/runner/runner.h"

/* Writes each of the runner's sentences to standard error, with the time. */
RunListener results_listener(Settings *settings);
/* The members "plan", "outcome", "summary" and "partitions". */
void results_put(JsonWriter *json, const RunResult *result);
void results_explain(const RunResult *result, Doc *doc);
