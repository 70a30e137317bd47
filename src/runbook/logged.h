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
/* "41 times, 03:06:11 to 03:09:40; has stopped" */
const char *logged_extent(Arena *arena, const LogFinding *finding);
