/* What the runbook tests share: a stand-in for the table of actions, and a view from a fixture's text. */
#pragma once

#include "runbook/library.h"
#include "runbook/progress.h"

/* Every action's name. Its check refuses only an argument called "wrong". */
const ActionCatalog *test_catalog(void);

/* `cluster` is a fixture, moved to the present, where marks are made. The caller frees the view. */
RunbookView *view_of(const Runbook *runbook, const char *cluster, const Marks *marks);
RunbookView *view_with_digest(const Runbook *runbook, const char *cluster, const LogDigest *logs,
                              const Marks *marks);
/* Each step's state, such as "done now later", in the view's arena. */
const char *view_states(RunbookView *view);
/* A step's offers, such as "evacuate broker=1; elect-preferred". */
const char *view_offers(RunbookView *view, size_t step);
