#include "actions/action.h"
#include "actions/run/steps.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)snapshot;
    (void)plan;
    return FAIL(error, STATUS_REFUSED, "%s has no planner yet", intent->action->name);
}

const Action set_replication_action = {
    .name = "set-replication",
    .usage = "--topic T --factor N [--throttle RATE]",
    .summary = "not available yet",
    .takes = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_FACTOR) | ARG_BIT(ARG_THROTTLE),
    .requires = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_FACTOR),
    .draft = draft,
    .steps = &move_steps,
};
