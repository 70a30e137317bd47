/* The incident so far, gathered from a cluster's journal: the postmortem's first draft. */
#pragma once

#include "actions/history.h"
#include "config/settings.h"
#include "logs/digest.h"
#include "model/findings.h"

typedef struct ReportEvent {
    int64_t at;
    EntryType type;
    const char *user, *plan; /* either may be NULL */
    const char *text;
} ReportEvent;

/* A finding that a console saw, as it read at its worst. */
typedef struct ReportCause {
    const char *subject; /* what tells it from the others: each broker is a cause of its own */
    const char *finding, *text;
    Severity severity;
    int64_t first_seen;
    int64_t cleared; /* UNKNOWN if it was not seen to go */
} ReportCause;

typedef struct ReportCut {
    Cut cut;
    int32_t leader;
    int64_t last_timestamp; /* of the last record that was kept */
    int64_t lost_at_least;
    bool groups_complete;
    size_t sequence; /* its place in the journal */
} ReportCut;

/* No text in it is gated yet. */
typedef struct Report {
    Arena arena;
    const char *cluster_id; /* NULL for saved text that names none, which has no journal */
    int64_t at;
    const Snapshot *present;  /* NULL if the cluster was not seen */
    FindingList findings;     /* the present ones */
    const LogDigest *logs;    /* NULL, unless the caller lends one */
    const Settings *settings; /* likewise; they give the options of the commands that it advises */
    LIST(ReportCause) causes;
    LIST(ReportEvent) events; /* in the journal's order, notes included */
    LIST(ReportCut) cuts;     /* by topic and partition */
    History *history;
    struct Ledger *ledger;
    LIST(Debt) debts; /* the settings not yet put back */
    size_t damaged_lines;
} Report;

/* Needs no cluster. `present` may be NULL; else the report retains it. Fails as journal_read does. */
Report *report_load(const char *state_dir, const char *cluster_id, const Snapshot *present, Error *error);
/* NULL is fine. */
void report_free(Report *report);

/* The plan that rewound a group after this cut, unless another has undone that; or NULL. */
const Run *report_rewind(const Report *report, const Cut *cut, const char *group);

void report_markdown(const Report *report, Buf *out);
/* Adds its members to the open object. */
void report_json(const Report *report, JsonWriter *json);
/* Adds only "plans". */
void report_json_plans(const History *history, JsonWriter *json);

/* "running", "interrupted" or "finished". */
const char *report_state_name(RunState state);
