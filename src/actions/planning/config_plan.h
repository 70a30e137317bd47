/* What the actions that change lasting settings share. */
#pragma once

#include "actions/plan/plan.h"

/* What is set on this very topic or broker, or NULL. False if the snapshot does not show it. */
bool config_plan_read(const Snapshot *snapshot, const PlanConfig *config, const char **value);
/* Drafts a change of the topic's own min ISR; NULL removes it. Fails with STATUS_REFUSED. */
bool config_plan_draft_min_isr(const Snapshot *snapshot, const Topic *topic, const char *value, Plan *plan,
                               Error *error);

/* Each config, before and after. */
void config_plan_explain(const Plan *plan, size_t row_limit, Doc *doc);
/* For an action's descriptor. */
void config_plan_explain_command(const Plan *plan, Doc *doc);
