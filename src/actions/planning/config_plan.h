/* What the actions that change configs share. */
#pragma once

#include "actions/plan/plan.h"

/* Why an applied change cannot be reversed, or NULL. `*now` receives the present value. */
const char *config_plan_why_no_undo(Arena *arena, const Snapshot *snapshot, const PlanConfig *config,
                                    const char **now);

/* Each config, before and after. */
void config_plan_explain(const Plan *plan, size_t row_limit, Doc *doc);
/* For an action's descriptor. */
void config_plan_explain_command(const Plan *plan, Doc *doc);
