/* `recover --apply`: the confirmations, from a terminal or from options, and the result. */
#pragma once

#include "cli/command.h"
#include "recovery/recovery.h"

/* The options that only --apply takes. */
#define RECOVERING_OPTIONS                                                                                   \
    (OPT_BIT(OPT_CONFIRM) | OPT_BIT(OPT_APPROVED_BY) | OPT_BIT(OPT_REASON) | OPT_BIT(OPT_REVIEW))

/* Returns as recovery_apply does. */
bool recovering_run(Invocation *call, DiskAnswers answers, Error *error);
