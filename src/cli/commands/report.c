#include "report/report.h"
#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/journals.h"
#include "cli/logs_given.h"

#include <errno.h>
#include <string.h>

static bool run(Invocation *call, Error *error);

const Command command_report = {
    .name = "report",
    .usage = "[--since TIME | --all] [-o FILE] [--log FILE]... [--json]",
    .summary = "the latest incident, as Markdown",
    .details = "Drafts the postmortem from the journal: causes, timeline, notes, who approved what and why, "
               "what was lost, and what is still to revert. An incident ends after an hour with no warning "
               "and no plan; open items are in every report. It needs no cluster: if the named cluster does "
               "not answer, "
               "kmedic reads the journal of the cluster that last answered at those addresses. With none "
               "named it reads the state folder's only journal, or that of --cluster-id.",
    .exits = "0 done; 1 there is no journal, or it cannot be read; 2 bad arguments, or a journal has to be "
             "chosen.",
    .takes = OPT_BIT(OPT_SINCE) | OPT_BIT(OPT_ALL) | OPT_BIT(OPT_OUTPUT) | OPT_BIT(OPT_CLUSTER_ID) |
             OPT_BIT(OPT_JSON) | OPT_BIT(OPT_LOG),
    .needs_only_journal = true,
    .run = run,
};

static bool read_since(const Invocation *call, int64_t *since, Error *error)
{
    const char *text = call->options[OPT_SINCE];
    *since = call->options[OPT_ALL] ? 0 : REPORT_LATEST;
    if (text && call->options[OPT_ALL])
        return FAIL(error, STATUS_BAD_INPUT, "give --since or --all, not both");
    return !text || parse_time(text, clock_wall(), since, error) ||
           FAIL(error, STATUS_BAD_INPUT, "--since: %s", error->message);
}

static Report *load(Invocation *call, int64_t since, Error *error)
{
    const char *cluster_id;
    Snapshot *present;
    if (!journals_choose(call, &cluster_id, &present, error))
        return NULL;
    Report *report = report_load(call->settings.state_dir, cluster_id, present, since, error);
    snapshot_release(present);
    return report;
}

static bool save(const Report *report, const char *path, Error *error)
{
    Buf text = {0};
    report_markdown(report, &text);
    int fd = file_create(path, text.data, text.length, error);
    buf_free(&text);
    return fd >= 0 && (file_close_synced(fd) ||
                       FAIL(error, STATUS_FAILED, "cannot write %s: %s", path, strerror(errno)));
}

static bool deliver(Invocation *call, Report *report, const LogDigest *logs, Error *error)
{
    const char *path = call->options[OPT_OUTPUT];
    bool to_file = path && !text_equal(path, "-");
    report->logs = logs;
    report->settings = &call->settings;
    if (to_file && !save(report, path, error))
        return false;
    if (call->options[OPT_JSON])
        report_json(report, output_json(&call->output));
    else if (!to_file)
        report_markdown(report, &call->output.text);
    return true;
}

static bool run(Invocation *call, Error *error)
{
    int64_t since;
    if (!read_since(call, &since, error) ||
        !destination_check(call, call->options[OPT_OUTPUT], DESTINATION_REPORT, error))
        return false;
    const LogDigest *logs;
    Report *report = logs_given_read(call, &logs, error) ? load(call, since, error) : NULL;
    bool done = report && deliver(call, report, logs, error);
    report_free(report);
    log_digest_release(logs);
    return done;
}
