/* "Did you mean": the known name that is nearest to a mistyped one. */
#pragma once

#include "base/format.h"

/* Start one with `{.typed = ...}`, then show it each known name. */
typedef struct Suggestion {
    const char *typed;
    const char *nearest; /* NULL while none is near enough */
    size_t distance;
} Suggestion;

void suggest_consider(Suggestion *suggestion, const char *name);
/* The typed word in quotes if it is near a known name, and else "(argument N)": it may be a stray password.
 */
ShortText suggest_typed(const Suggestion *suggestion, size_t position);
/* "did you mean 'PREFIXname'?", or else `otherwise`. */
ShortText suggest_text(const Suggestion *suggestion, const char *prefix, const char *otherwise);
