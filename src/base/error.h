/* Why something failed. A function that takes an Error fills it exactly when it returns false or NULL. */
#pragma once

#include "base/base.h"

/* The values are the process's exit statuses. */
typedef enum Status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,    /* nothing changed */
    STATUS_BAD_INPUT = 2, /* arguments or an input file */
    STATUS_REFUSED = 3,   /* not confirmed, read-only, unsafe, stale; nothing changed */
    STATUS_PARTIAL = 4,
    STATUS_UNKNOWN = 5,
} Status;

typedef struct Error {
    Status status;
    char message[1024]; /* lower case, no full stop; may hold outside text, so it is gated when shown */
} Error;

/* Fills `error`, which may be NULL. The arguments may refer to its present message. */
void error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* error_set as an expression that is false, for `return FAIL(...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
