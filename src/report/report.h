/* The latest incident, or any other period, gathered from a cluster's journal: the postmortem's first draft.
 */
#pragma once

#include "actions/runner/history.h"
#include "config/settings.h"
#include "findings/findings.h"
#include "journal/incidents.h"
#include "journal/state.h"
#include "logs/digest.h"

/* One episode of a finding that a console saw, as it read at its worst. Each broker is a cause of its own. */
typedef struct ReportCause {
    const Episode *episode;
    const char *finding, *text;
    Level level;
    size_t sequence; /* its place in the journal */
} ReportCause;

typedef struct ReportTruncation {
    TruncationEntry entry;
    bool restarted_empty;
    bool found_later;       /* by a rewind: the election was somebody else's, at some earlier time */
    const Run **rewound_by; /* for each group: the plan that rewound it, unless another undid that; or NULL */
} ReportTruncation;

typedef LIST(const ReportTruncation *) ReportTruncations;

/* What of the report's period falls to one incident. */
typedef struct ReportIncident {
    Incident span;
    int64_t offline;    /* for how long a console saw partitions offline; UNKNOWN if none did */
    bool offline_ended; /* each time, it saw them come back */
    int64_t plans, plans_done;
    ReportTruncations truncations;
} ReportIncident;

#define REPORT_LATEST UNKNOWN /* for `since`: from the start of the latest incident */

/* No text in it is gated yet. */
typedef struct Report {
    Arena arena;
    const char *cluster_id; /* NULL for saved text that names none, which has no journal */
    int64_t at;
    const Snapshot *present;  /* NULL if the cluster was not seen */
    FindingList findings;     /* the present ones */
    const LogDigest *logs;    /* NULL, unless the caller lends one */
    const Settings *settings; /* likewise; they give the options of the commands that it advises */

    /* The period, which runs to the present. */
    int64_t since;
    LIST(ReportIncident) incidents;
    size_t earlier_incidents;
    LIST(ReportCause) causes;
    TimelineLines events;             /* in the journal's order, notes included */
    LIST(const Run *) runs;           /* with every plan that is unfinished, however old */
    const char *interrupted_recovery; /* see recovery_interruption */
    ReportTruncations truncations;    /* by topic and partition */

    /* The whole journal. */
    LIST(ReportTruncation) all_truncations;
    LIST(PendingRevert) reverts; /* the configs still to revert */
    size_t damaged_lines;
    const char *damage; /* see journal_damage */
    History *history;
    JournalState *journalled;
    Incidents episodes;
} Report;

/* Needs no cluster. `present` may be NULL; else the report retains it. `since` is a time, or
 * REPORT_LATEST. Fails as journal_read does. */
Report *report_load(const char *state_dir, const char *cluster_id, const Snapshot *present, int64_t since,
                    Error *error);
/* NULL is fine. */
void report_free(Report *report);

void report_markdown(const Report *report, Buf *out);
/* Adds its members to the open object. */
void report_json(const Report *report, JsonWriter *json);
/* Adds only "plans". */
void report_json_plans(const History *history, JsonWriter *json);

/* "running", "interrupted" or "finished". */
const char *report_state_name(RunState state);
