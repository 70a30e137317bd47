/* The incident as a list of sentences: the journal's entries that have text, with what this process saw
 * or noted and could not journal. A Timeline belongs to one thread. */
#pragma once

#include "journal/journal.h"
#include "sources/poller/poller.h"

#define TIMELINE_LIMIT 2000 /* lines kept; the journal has the older ones */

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
void timeline_show(Timeline *timeline, int64_t at, Level level, const char *text);
