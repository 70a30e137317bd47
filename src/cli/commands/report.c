#include "actions/report.h"
#include "cli/command.h"

static bool run(Invocation *call, Error *error);

const Command command_report = {
    .name = "report",
    .usage = "[--cluster-id ID] [--json]",
    .summary = "the incident so far, as Markdown",
    .details =
        "Drafts the postmortem from the journal: causes, timeline, notes, who approved what and why, "
        "what was lost, and what is still owed. It needs no cluster: if none is given or none answers, "
        "it reads the state folder's only journal, or that of --cluster-id.",
    .exits = "0 done; 1 there is no journal, or it cannot be read; 2 bad arguments, or several journals to "
             "choose from.",
    .takes = OPT_BIT(OPT_CLUSTER_ID) | OPT_BIT(OPT_JSON),
    .run = run,
};

static const char *joined(Arena *arena, const StringList *names)
{
    Buf text = {0};
    FOR_EACH (const char *, name, *names)
        buf_printf(&text, "%s%s", text.length ? ", " : "", *name);
    return buf_finish(&text, arena);
}

/* The cluster whose journal is meant, when no cluster has said who it is. */
static const char *choose_journal(Invocation *call, Error *error)
{
    const char *folder = call->settings.state_dir;
    const char *wanted = call->options[OPT_CLUSTER_ID];
    if (!folder) {
        error_set(error, STATUS_BAD_INPUT,
                  "there is no home folder to find journals in; give --state-dir DIR");
        return NULL;
    }
    StringList clusters = journal_clusters(&call->arena, folder);
    if (wanted ? strings_contain(&clusters, wanted) : clusters.count == 1)
        return wanted ? wanted : clusters.items[0];
    if (clusters.count == 0)
        error_set(error, STATUS_FAILED, "there is no journal in %s; is --state-dir right?", folder);
    else if (wanted)
        error_set(error, STATUS_BAD_INPUT, "%s has no journal for cluster '%s'; it has: %s", folder, wanted,
                  joined(&call->arena, &clusters));
    else
        error_set(error, STATUS_BAD_INPUT,
                  "%s has several journals; choose one with --cluster-id (latest first): %s", folder,
                  joined(&call->arena, &clusters));
    return NULL;
}

static Report *load(Invocation *call, Error *error)
{
    Snapshot *present = NULL;
    if (settings_have_source(&call->settings) && !call->options[OPT_CLUSTER_ID]) {
        present = command_survey(call, error);
        if (!present && error->status == STATUS_BAD_INPUT)
            return NULL;
        if (!present)
            output_say(ROLE_WARNING, "kmedic: reporting from the journal alone: %s", error->message);
    }
    const char *cluster_id =
        present && present->cluster_id ? present->cluster_id : choose_journal(call, error);
    Report *report = cluster_id ? report_load(call->settings.state_dir, cluster_id, present, error) : NULL;
    snapshot_release(present);
    return report;
}

static bool run(Invocation *call, Error *error)
{
    Report *report = load(call, error);
    if (!report)
        return false;
    if (call->options[OPT_JSON])
        report_json(report, output_json(&call->output));
    else
        report_markdown(report, &call->output.text);
    report_free(report);
    return true;
}
