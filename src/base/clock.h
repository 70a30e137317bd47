/* Time, always in milliseconds. */
#pragma once

#include "base/base.h"

#define SECONDS(n) ((int64_t)(n)*1000)
#define MINUTES(n) SECONDS((int64_t)(n)*60)
#define HOURS(n) MINUTES((int64_t)(n)*60)

/* For deadlines and durations: it never steps. */
int64_t clock_monotonic(void);
/* Since 1970, for whatever is stored or shown. */
int64_t clock_wall(void);
/* May return early, on a signal. */
void clock_sleep(int64_t milliseconds);
