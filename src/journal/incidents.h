/* Divides a journal into incidents. One begins with a warning on a healthy cluster, or with a plan, and ends
 * after an hour with neither. A zeroed Incidents is empty; end it with incidents_free. */
#pragma once

#include "base/clock.h"
#include "base/string_set.h"
#include "journal/journal.h"

#define INCIDENT_QUIET HOURS(1)
/* Only an open console sees a warning end. So one that nothing has confirmed for this long counts no longer,
 * and a console repeats it well before that. The same goes for a plan that has lost its runner. It spans
 * a night, and still keeps outages apart that come at the same time each day. */
#define EPISODE_LIFE HOURS(18)

/* One stretch of one warning, or of one plan. */
typedef struct Episode {
    size_t number; /* in the journal's order */
    int64_t began;
    int64_t last;     /* the last that is known of it */
    int64_t until;    /* it keeps its incident open until then */
    int64_t ended;    /* UNKNOWN if its end was not seen */
    int64_t ended_by; /* when it was known to have ended, which may be long after; or UNKNOWN */
} Episode;

typedef struct Incident {
    int64_t began, last;
    int64_t until; /* what begins by then belongs to it */
    bool ended;    /* the end of each of its episodes was seen */
} Incident;

typedef LIST(Incident) IncidentList;

typedef struct Incidents {
    Arena arena;
    LIST(Episode *) episodes;
    StringSet names;
    LIST(struct IncidentSubject) subjects; /* one for each name */
} Incidents;

/* Takes the journal's next entry. Returns the episode that it begins or continues, or NULL. An episode stays
 * where it is, and is kept up to date. */
const Episode *incidents_take(Incidents *incidents, const Entry *entry);
/* Oldest first. */
IncidentList incidents_list(Arena *arena, const Incidents *incidents);
/* When the incident that is open at `now` began; UNKNOWN if none is. */
int64_t incidents_began(const Incidents *incidents, int64_t now);
void incidents_free(Incidents *incidents);
