/* The incident as a list of sentences: the journal's entries that have text, with what this process saw
 * or noted and could not journal. A Timeline belongs to one thread. */
#pragma once

#include "journal/journal.h"
#include "sources/poller/poller.h"

#define TIMELINE_LIMIT 2000 /* lines kept; the journal has the older ones */

typedef enum Tone {
    TONE_INFO,
    TONE_GOOD,
    TONE_WARNING,
    TONE_CRITICAL,
} Tone;

typedef struct TimelineLine {
    int64_t at;
    EntryType type;
    Tone tone;
    const char *text;        /* not yet gated */
    const char *user, *plan; /* either may be NULL */
    bool saved;              /* false if it is only in this process's memory */
    uint64_t serial;         /* grows with each line taken in, whatever its time */
} TimelineLine;

typedef LIST(TimelineLine) TimelineLines;

typedef struct Timeline Timeline;

/* Never NULL. The settings must outlive it. */
Timeline *timeline_new(const Settings *settings);
void timeline_free(Timeline *timeline);

/* Follows the journal of the poller's cluster, and takes over what the poller could not journal. Call it
 * after each poller_take, and a few times a second: it is cheap. True if the lines changed.
 * On a file it leaves every journal alone, and shows what was recorded up to the frame. */
bool timeline_update(Timeline *timeline, Poller *poller);
/* Reads a cluster's journal with no poller. The id may be NULL. */
void timeline_follow(Timeline *timeline, const char *cluster_id);
/* Oldest first, and valid until the next update or note. Progress entries are left out. */
const TimelineLines *timeline_lines(const Timeline *timeline);
/* Why the journal cannot be read or written, or NULL. */
const char *timeline_problem(const Timeline *timeline);

/* Adds a note. It is shown even if it could not be saved; then this fails with STATUS_FAILED. */
bool timeline_note(Timeline *timeline, const char *text, Error *error);

/* Adds a line that only this process shows. */
void timeline_show(Timeline *timeline, int64_t at, Tone tone, const char *text);

/* The journal's word for a tone: "info", "good", "warning", "critical". */
const char *tone_name(Tone tone);
/* TONE_INFO for any other word, and for NULL. */
Tone tone_named(const char *name);
