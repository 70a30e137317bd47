#include "actions/action.h"
#include "actions/run/steps.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)snapshot;
    (void)plan;
    return FAIL(error, STATUS_REFUSED, "%s has no planner yet", intent->action->name);
}

const Action rewind_group_action = {
    .name = "rewind-group",
    .usage = "--group G",
    .summary = "not available yet",
    .takes = ARG_BIT(ARG_GROUP),
    .requires = ARG_BIT(ARG_GROUP),
    .draft = draft,
    .steps = &commit_steps,
};
