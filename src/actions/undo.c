#include "actions/action.h"
#include "actions/run/steps.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)snapshot;
    (void)plan;
    return FAIL(error, STATUS_REFUSED, "%s has no planner yet", intent->action->name);
}

const Action undo_action = {
    .name = "undo",
    .usage = "--id PLAN",
    .summary = "not available yet",
    .takes = ARG_BIT(ARG_ID),
    .requires = ARG_BIT(ARG_ID),
    .draft = draft,

};
