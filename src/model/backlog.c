#include "model/backlog.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

#define READING_GAP 1900 /* milliseconds; readings are not punctual */
#define QUOTA_WINDOW                                                                                         \
    SECONDS(11)                 /* over which Kafka measures a throttle, so bursts repeat at that interval   \
                                 */
#define FETCH_SIZE (10 << 20)   /* which Kafka lets through in each window, however low the throttle */
#define JOINING_TIME SECONDS(1) /* from the last byte to the ISR */
#define JOINING_ERROR 1500      /* milliseconds */
#define LONGEST_TIME HOURS(365 * 24)
#define TOLERANCE 0.2 /* of an estimate, which is at most a quarter of the truth */

enum {
    MOST_READINGS = 32,
};

void backlog_add(Arena *arena, BacklogList *readings, Backlog reading)
{
    Backlog *items = readings->items;
    size_t count = readings->count;
    if (count > 0 && reading.at < items[count - 1].at)
        readings->count = 0; /* the clock stepped back */
    else if ((count > 0 && reading.at == items[count - 1].at) ||
             (count > 1 && items[count - 1].at - items[count - 2].at < READING_GAP))
        readings->count--;
    else if (count >= MOST_READINGS)
        memmove(items, items + 1, --readings->count * sizeof *items);
    LIST_ADD(arena, *readings, reading);
}

/* Least squares. Steps that are P apart scatter around their line by P / sqrt(12), in time. The last of them
 * comes up to P / 2 before or after the line ends, and N of them tilt it by up to 1 / N^2. */
static bool fit(const Backlog *first, const Backlog *last, BacklogTrend *trend)
{
    double count = (double)(last - first + 1), mean_at = 0, mean_bytes = 0;
    for (const Backlog *each = first; each <= last; each++) {
        mean_at += ((double)each->at - (double)last->at) / count;
        mean_bytes += (double)each->bytes / count;
    }
    double at_squares = 0, byte_squares = 0, products = 0;
    for (const Backlog *each = first; each <= last; each++) {
        double at = (double)each->at - (double)last->at - mean_at, bytes = (double)each->bytes - mean_bytes;
        at_squares += at * at;
        byte_squares += bytes * bytes;
        products += at * bytes;
    }
    if (last - first < 3 || products >= 0 || last->bytes >= first->bytes)
        return false;

    double rate = -products / at_squares;
    double step = sqrt(12 * MAX_OF(byte_squares + rate * products, 0) / (count - 2)) / rate;
    double steps_seen = ((double)last->at - (double)first->at) / MAX_OF(step, 1);
    *trend = (BacklogTrend){MAX_OF(mean_bytes + rate * mean_at, 0), rate, hypot(step / 2, JOINING_ERROR),
                            1 / (steps_seen * steps_seen)};
    return true;
}

static double error_of(const BacklogTrend *trend, double time)
{
    return trend->step_error + trend->rate_error * time;
}

/* Older readings even out the steps, and mislead once the rate has changed. So it takes the start that leaves
 * the least error, but never so late a start that one burst could pass for the rate. */
bool backlog_trend(const BacklogList *readings, int64_t shortest, BacklogTrend *trend)
{
    bool found = false;
    FOR_EACH (const Backlog, first, *readings) {
        const Backlog *last = &readings->items[readings->count - 1];
        double span = (double)last->at - (double)first->at;
        if (span < (double)(first == readings->items ? shortest : 2 * QUOTA_WINDOW))
            break;
        BacklogTrend fitted;
        if (!fit(first, last, &fitted))
            return false;
        double time = fitted.bytes / fitted.rate;
        if (!found || error_of(&fitted, time) < error_of(trend, time) * (1 - TOLERANCE))
            *trend = fitted;
        found = true;
    }
    return found;
}

double backlog_rate_under(int64_t throttle, double seen)
{
    double set = (double)MAX_OF(throttle, 1) / SECONDS(1);
    return MIN_OF(MAX_OF(seen, set), set + (double)FETCH_SIZE / QUOTA_WINDOW);
}

int64_t backlog_time_to_go(const BacklogTrend *trend, double time)
{
    double whole = MIN_OF(time + JOINING_TIME, (double)LONGEST_TIME);
    return error_of(trend, whole) <= whole * TOLERANCE ? (int64_t)whole : UNKNOWN;
}
