#include "cli/assessment.h"
#include "cli/command.h"

static bool run(Invocation *call, Error *error);

const Command command_status = {
    .name = "status",
    .usage = "[--json] [--all]",
    .summary = "one look: what is wrong, and why",
    .details = "Takes one look, and prints the findings, what could not be checked, the brokers, the quorum "
               "and the unhealthy partitions. The text shows the worst partitions; the JSON has them all.",
    .exits = "0 it got a look, whatever it saw; 1 no broker answered; 2 bad arguments or recording.",
    .takes = OPT_BIT(OPT_JSON) | OPT_BIT(OPT_ALL),
    .needs_source = true,
    .run = run,
};

static bool run(Invocation *call, Error *error)
{
    Snapshot *snapshot = command_survey(call, error);
    if (!snapshot)
        return false;
    Assessment assessment = assess(&call->arena, snapshot);
    bool all = call->options[OPT_ALL] != NULL;
    if (call->options[OPT_JSON]) {
        assessment_json(&assessment, all, output_json(&call->output));
    } else {
        Doc doc = {.arena = &call->arena};
        assessment_explain(&assessment, all, &doc);
        output_doc(&call->output, &doc);
    }
    snapshot_release(snapshot);
    return true;
}
