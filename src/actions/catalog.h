/* The table of actions, in the form that the runbooks take it. */
#pragma once

#include "runbook/runbook.h"

/* Its list of names lives in the arena. */
ActionCatalog action_catalog(Arena *arena);
