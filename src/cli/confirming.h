/* Takes a confirmation on the terminal. */
#pragma once

#include "actions/runner/runner.h"
#include "cli/command.h"

enum {
    CONFIRMING_ROWS = 50, /* how many of a plan's partitions are shown */
};

/* Shows `doc`, asks for whichever of the approver and the reason a loss of data still lacks, and then for the
 * phrase. It does not judge the phrase. Fails with STATUS_REFUSED. */
bool confirming_ask(Invocation *call, const Doc *doc, const char *phrase, bool loses_data,
                    Confirmation *confirmation, Error *error);
