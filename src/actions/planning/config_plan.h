/* What the actions that change lasting settings share. */
#pragma once

#include "actions/plan/plan.h"

/* What is set on this very topic or broker, or NULL. False if the snapshot does not show it. */
bool config_plan_read(const Snapshot *snapshot, const PlanConfig *config, const char **value);
/* Why an applied change cannot be reversed, or NULL. `*now` receives the present value. */
const char *config_plan_why_no_undo(Arena *arena, const Snapshot *snapshot, const PlanConfig *config,
                                    const char **now);

/* Each config, before and after. */
void config_plan_explain(const Plan *plan, size_t row_limit, Doc *doc);
/* For an action's descriptor. */
void config_plan_explain_command(const Plan *plan, Doc *doc);
