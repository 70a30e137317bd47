/* How long a copy has to go, from readings of the bytes that it has left. Pure functions. */
#pragma once

#include "model/past.h"

/* Keeps the last minute or more, in readings that are about two seconds apart. */
void backlog_add(Arena *arena, BacklogList *readings, Backlog reading);

/* The straight line that fits some readings best. */
typedef struct BacklogTrend {
    double bytes;      /* on the line, at the last reading */
    double rate;       /* bytes a millisecond by which it falls; above zero */
    double step_error; /* milliseconds by which the end may lie off the line, as bytes arrive in steps */
    double rate_error; /* the share of the rate by which those steps may have tilted the line */
} BacklogTrend;

/* False if the readings do not fall, or span less than `shortest` milliseconds. */
bool backlog_trend(const BacklogList *readings, int64_t shortest, BacklogTrend *trend);
/* The bytes a millisecond that a throttle lets through in the long run, given that `seen` have come. */
double backlog_rate_under(int64_t throttle, double seen);
/* The time to go, for a copy whose last byte should arrive in `time`. UNKNOWN if it could be off by more than
 * a quarter, as it always could in the last seconds. */
int64_t backlog_time_to_go(const BacklogTrend *trend, double time);
