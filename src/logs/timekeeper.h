/* How long a log goes on after a message. Its times need not rise: clocks are put back, and one stream may
 * mix containers, or the logger and the JVM, each with a zone of its own. */
#pragma once

#include "logs/message.h"

enum {
    MOST_CLOCKS = 64, /* further ones share the last */
};

/* The stamps of one source that are written in one way. Only those can be compared. */
typedef struct LogClock {
    uint32_t source, form;
    int64_t first, last; /* by position */
    int64_t stamps, rises, falls;
    /* Where it was last put back, from what time and to what. */
    int64_t reset_position, reset_from, reset_to;
    /* How often it leapt forward again by as much, as when two zones take turns, and the last leap. */
    int64_t leaps, leap_position, leap_length;
} LogClock;

typedef struct LogMoment {
    size_t clock;
    int64_t position, time; /* the time is UNKNOWN before the first stamp */
} LogMoment;

/* Start one with timekeeper_init. */
typedef struct Timekeeper {
    LogClock clocks[MOST_CLOCKS];
    size_t count;
    LogMoment now; /* of the last message that had a time */
} Timekeeper;

void timekeeper_init(Timekeeper *keeper);
/* False if the message has no time that can be used. */
bool timekeeper_take(Timekeeper *keeper, const LogMessage *message);
/* How long the log goes on after the moment, or UNKNOWN. `latest` is the greatest time of the messages in
 * question, which counts instead in a log that has the newest first. */
int64_t timekeeper_since(const Timekeeper *keeper, LogMoment moment, int64_t latest);
/* The clock of the most messages, or NULL. */
const LogClock *timekeeper_main_clock(const Timekeeper *keeper);
