#include "actions/action.h"
#include "actions/run/steps.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)snapshot;
    (void)plan;
    return FAIL(error, STATUS_REFUSED, "%s has no planner yet", intent->action->name);
}

const Action clear_throttles_action = {
    .name = "clear-throttles",
    .usage = "",
    .summary = "not available yet",
    .takes = 0,
    .requires = 0,
    .draft = draft,
    .steps = &throttle_steps,
};
