#include "actions/action.h"
#include "actions/run/steps.h"

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    (void)snapshot;
    (void)plan;
    return FAIL(error, STATUS_REFUSED, "%s has no planner yet", intent->action->name);
}

const Action set_min_isr_action = {
    .name = "set-min-isr",
    .usage = "--topic T --value N",
    .summary = "not available yet",
    .takes = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_VALUE),
    .requires = ARG_BIT(ARG_TOPIC) | ARG_BIT(ARG_VALUE),
    .draft = draft,
    .steps = &setting_steps,
};
