#include "actions/report.h"
#include "cli/journals.h"
#include "cli/logs_given.h"

static bool run(Invocation *call, Error *error);

const Command command_report = {
    .name = "report",
    .usage = "[--cluster-id ID] [--log FILE]... [--json]",
    .summary = "the incident so far, as Markdown",
    .details =
        "Drafts the postmortem from the journal: causes, timeline, notes, who approved what and why, "
        "what was lost, and what is still owed. It needs no cluster: if none is given or none answers, "
        "it reads the state folder's only journal, or that of --cluster-id.",
    .exits = "0 done; 1 there is no journal, or it cannot be read; 2 bad arguments, or several journals to "
             "choose from.",
    .takes = OPT_BIT(OPT_CLUSTER_ID) | OPT_BIT(OPT_JSON) | OPT_BIT(OPT_LOG),
    .needs_only_journal = true,
    .run = run,
};

static Report *load(Invocation *call, Error *error)
{
    Snapshot *present = NULL;
    if (command_names_source(call) && !call->options[OPT_CLUSTER_ID]) {
        present = command_survey(call, error);
        if (!present && error->status == STATUS_BAD_INPUT)
            return NULL;
        if (!present)
            output_say(ROLE_WARNING, "kmedic: reporting from the journal alone: %s", error->message);
    }
    /* Text that names no cluster is not joined to whichever journal happens to be here. */
    bool chosen = present && (present->cluster_id || present->source == SOURCE_TEXT);
    const char *cluster_id = chosen ? present->cluster_id : journals_choose(call, error);
    Report *report =
        chosen || cluster_id ? report_load(call->settings.state_dir, cluster_id, present, error) : NULL;
    snapshot_release(present);
    return report;
}

static bool run(Invocation *call, Error *error)
{
    const LogDigest *logs;
    Report *report = logs_given_read(call, &logs, error) ? load(call, error) : NULL;
    bool loaded = report != NULL;
    if (loaded) {
        report->logs = logs;
        report->settings = &call->settings;
        if (call->options[OPT_JSON])
            report_json(report, output_json(&call->output));
        else
            report_markdown(report, &call->output.text);
    }
    report_free(report);
    log_digest_release(logs);
    return loaded;
}
