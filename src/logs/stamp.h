/* Timestamps as logs write them. A zone is skipped, not applied: times stay as the operator sees them. */
#pragma once

#include "base/base.h"

/* Reads one that starts at `text`, and returns what follows it, or NULL. With no year it falls in 1970. */
const char *stamp_read(const char *text, int64_t *time);
/* Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size. Or UNKNOWN. */
int64_t stamp_from_epoch(double number);
