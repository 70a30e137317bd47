/* Drafts a plan as the command line would, from a fixture. */
#pragma once

#include "actions/actions.h"

typedef struct Draft {
    Plan *plan; /* NULL if it failed */
    Plan *refused;
    Error error;
    const char *text; /* the explanation of either plan, unwrapped; or "" */
} Draft;

/* `command` is such as "evacuate --broker 1". The result lasts until the next call. */
const Draft *draft_on(const Snapshot *snapshot, const char *command);
/* The snapshot is gone on return, so the sanitizer catches a plan that points into it. */
const Draft *draft(const char *cluster, const char *command);

#define assert_drafted(result)                                                                               \
    do {                                                                                                     \
        if (!(result)->plan)                                                                                 \
            fail_msg("no plan: %s", (result)->error.message);                                                \
    } while (0)

#define assert_fails(call, wanted_status, part)                                                              \
    do {                                                                                                     \
        const Draft *failed = call;                                                                          \
        assert_null(failed->plan);                                                                           \
        assert_contains(failed->error.message, part);                                                        \
        assert_int_equal(failed->error.status, wanted_status);                                               \
    } while (0)
