#include "actions/action.h"
#include "actions/run/steps.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)snapshot;
    (void)plan;
    return FAIL(error, STATUS_REFUSED, "%s has no planner yet", intent->action->name);
}

const Action cancel_moves_action = {
    .name = "cancel-moves",
    .usage = "[--topic T]",
    .summary = "not available yet",
    .takes = ARG_BIT(ARG_TOPIC),
    .requires = 0,
    .draft = draft,
    .steps = &cancel_steps,
};
