/* An analysis as `status` shows it. */
#pragma once

#include "base/json_write.h"
#include "findings/findings.h"

/* With `all`, these two list the healthy partitions too. */
void status_explain(const Analysis *analysis, bool all, Doc *doc);
/* Adds the members of `status --json` to the open object. */
void status_json(const Analysis *analysis, bool all, JsonWriter *json);
void status_put_counts(JsonWriter *json, const char *key, Counts counts);
