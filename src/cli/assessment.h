/* One look, digested once for `status` and `check`, so that the two always agree. */
#pragma once

#include "base/json_write.h"
#include "cli/monitor.h"
#include "findings/findings.h"

/* It lives in the arena that made it, and points into the snapshot. */
typedef struct Assessment {
    const Snapshot *snapshot;
    Counts counts;
    FindingList findings;
    BrokerLoads loads;
    StringList gaps;      /* why partitions may be missing or out of date */
    StringList unchecked; /* "running moves: the request timed out" */
    CheckStatus verdict;  /* never OK if the view is incomplete or min ISR is not known */
    const char *reason;   /* its chief cause; NULL if it is OK */
    const char *tally;    /* "2 offline, 412 under-replicated, of 9,600 partitions" */
} Assessment;

Assessment assess(Arena *arena, const Snapshot *snapshot);

/* With `all`, these two list the healthy partitions too. */
void assessment_explain(const Assessment *assessment, bool all, Doc *doc);
/* Adds the members of `status --json` to the open object. */
void assessment_json(const Assessment *assessment, bool all, JsonWriter *json);
void assessment_put_counts(JsonWriter *json, const char *key, Counts counts);
