#include "actions/action.h"
#include "actions/run/steps.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)snapshot;
    (void)plan;
    return FAIL(error, STATUS_REFUSED, "%s has no planner yet", intent->action->name);
}

const Action reassign_action = {
    .name = "reassign",
    .usage = "--file F [--throttle RATE]",
    .summary = "not available yet",
    .takes = ARG_BIT(ARG_FILE) | ARG_BIT(ARG_THROTTLE),
    .requires = ARG_BIT(ARG_FILE),
    .draft = draft,
    .steps = &move_steps,
};
