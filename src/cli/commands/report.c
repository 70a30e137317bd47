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
    const char *cluster_id;
    Snapshot *present;
    if (!journals_choose(call, &cluster_id, &present, error))
        return NULL;
    Report *report = report_load(call->settings.state_dir, cluster_id, present, error);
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
