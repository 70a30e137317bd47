/* Finds every signature in a message, in one pass over it. */
#pragma once

#include "logs/signatures.h"

typedef struct Match {
    const Signature *deepest; /* the fault that the message shows, or NULL */
    const Signature *log_dir; /* a failed log directory, which is a fact of its own beside a deeper cause */
    uint32_t resolves;        /* CAUSE_BITs */
    bool context, unexplained;
} Match;

/* `text` ends in a NUL. */
Match match_signatures(const char *text, size_t length);
