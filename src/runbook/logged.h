/* What a runbook can ask of the logs. Each question is about one or more causes. */
#pragma once

#include "runbook/facts.h"

typedef struct LogQuery {
    const char *name;
    Type type;
    Value (*ask)(const Facts *facts, const StringList *causes);
} LogQuery;

/* NULL if there is none of that name. */
const LogQuery *log_query_find(const char *name);
/* Unknown with no logs; and so is finding nothing, if some log could not be read. */
Value log_query_ask(const LogQuery *query, const Facts *facts, const StringList *causes);
/* What the logs show of these causes; nothing without logs. */
void logged_describe(const Facts *facts, const StringList *causes, Doc *doc);
/* "Log: the disk is full (41 times in 3 min, last at 03:09:40; has stopped)" */
const char *logged_summary(Arena *arena, const LogFinding *finding);
/* A warning, or advice once it has stopped. */
Severity logged_severity(const LogFinding *finding);
/* The cluster's findings and the logs', worst first. The list points into both, and lives in the arena. */
FindingList logged_merge(const LogDigest *logs, const FindingList *findings, Arena *arena);
/* A cluster that seems well from here is not OK while its logs say otherwise. `logs` may be NULL. */
void logged_weigh(Arena *arena, Analysis *analysis, const LogDigest *logs);
/* Stands for a cluster that gave no answer: all is unknown, but for the ids of the brokers that the logs
 * name. `logs` may be NULL. The caller releases it. */
Snapshot *logged_snapshot(const LogDigest *logs, int64_t at);
