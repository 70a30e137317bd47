#include "journal/incidents.h"

#include "journal/typed_entries.h"

typedef struct IncidentSubject {
    Episode *open; /* or NULL */
    enum {
        PLAN_UNCONFIRMED,
        PLAN_CONFIRMED,
        PLAN_FINISHED
    } stage;
} Subject;

static Subject *subject_named(Incidents *incidents, const char *kind, const char *name)
{
    Buf key = {0};
    buf_printf(&key, "%s %s", kind, name);
    size_t place = string_set_place(&incidents->names, key.data);
    if (place == incidents->subjects.count) {
        string_set_add(&incidents->arena, &incidents->names, arena_strdup(&incidents->arena, key.data));
        LIST_ADD(&incidents->arena, incidents->subjects, (Subject){0});
    }
    buf_free(&key);
    return &incidents->subjects.items[place];
}

/* An episode that ends as it begins. */
static Episode *add_moment(Incidents *incidents, int64_t at)
{
    Episode *episode = ARENA_NEW(&incidents->arena, Episode);
    *episode = (Episode){incidents->episodes.count, at, at, at, at, at};
    return *LIST_ADD(&incidents->arena, incidents->episodes, episode);
}

static const Episode *extend(Incidents *incidents, Subject *subject, int64_t at)
{
    if (!subject->open || at > subject->open->until)
        subject->open = add_moment(incidents, at);
    Episode *episode = subject->open;
    episode->last = MAX_OF(episode->last, at);
    episode->until = episode->last + EPISODE_LIFE;
    episode->ended = episode->ended_by = UNKNOWN;
    return episode;
}

/* `unwatched_until` is when the console that tells of the end was opened, if it found the warning resolved.
 */
static void end(Subject *subject, int64_t at, int64_t unwatched_until)
{
    Episode *episode = subject->open;
    subject->open = NULL;
    if (!episode)
        return;
    episode->ended_by = at;
    if (unwatched_until != UNKNOWN)
        episode->until = MAX_OF(episode->last, MIN_OF(episode->until, unwatched_until - 1));
    else if (at <= episode->until)
        episode->until = episode->last = episode->ended = MAX_OF(episode->last, at);
}

static const Episode *take_observation(Incidents *incidents, const Entry *entry)
{
    bool warns = entry->level >= LEVEL_WARNING;
    ObservedEntry observed = observed_from_entry(entry);
    const char *name = observed.subject ? observed.subject : observed.finding;
    if (!name)
        return warns ? add_moment(incidents, entry->at) : NULL;
    Subject *subject = subject_named(incidents, "warning", name);
    if (warns)
        return extend(incidents, subject, entry->at);
    end(subject, entry->at, observed.unwatched_until);
    return NULL;
}

/* What is written of a finished plan, as when its throttle is taken off a broker that is back, is upkeep. */
static const Episode *take_plan_entry(Incidents *incidents, const Entry *entry)
{
    Subject *subject = subject_named(incidents, "plan", entry->plan);
    if (entry->type == ENTRY_CONFIRMED)
        subject->stage = PLAN_CONFIRMED;
    if (subject->stage == PLAN_FINISHED)
        return NULL;
    if (json_get_known(entry->fields, "elected_at") != UNKNOWN || subject->stage == PLAN_UNCONFIRMED)
        return add_moment(incidents, truncation_entry_time(entry));
    const Episode *episode = extend(incidents, subject, entry->at);
    if (entry->type == ENTRY_FINISHED)
        end(subject, entry->at, UNKNOWN);
    if (entry_closes_plan(entry))
        subject->stage = PLAN_FINISHED;
    return episode;
}

const Episode *incidents_take(Incidents *incidents, const Entry *entry)
{
    if (entry->type == ENTRY_OBSERVED)
        return take_observation(incidents, entry);
    if (entry->type == ENTRY_TRUNCATION && !entry->plan)
        return add_moment(incidents, truncation_entry_time(entry));
    return entry->plan ? take_plan_entry(incidents, entry) : NULL;
}

static int earliest_first(const void *a, const void *b)
{
    return COMPARE(((const Incident *)a)->began, ((const Incident *)b)->began);
}

IncidentList incidents_list(Arena *arena, const Incidents *incidents)
{
    IncidentList list = {0};
    LIST_RESERVE(arena, list, incidents->episodes.count);
    FOR_EACH (Episode *, each, incidents->episodes) {
        const Episode *episode = *each;
        LIST_ADD(arena, list,
                 (Incident){episode->began, episode->last,
                            MAX_OF(episode->until, episode->last + INCIDENT_QUIET),
                            episode->ended != UNKNOWN});
    }
    /* Those who share a journal do not share a clock. */
    LIST_SORT(list, earliest_first);
    size_t kept = 0;
    FOR_EACH (const Incident, next, list) {
        if (kept == 0 || next->began > list.items[kept - 1].until) {
            list.items[kept++] = *next;
            continue;
        }
        Incident *incident = &list.items[kept - 1];
        incident->last = MAX_OF(incident->last, next->last);
        incident->until = MAX_OF(incident->until, next->until);
        incident->ended &= next->ended;
    }
    list.count = kept;
    return list;
}

int64_t incidents_began(const Incidents *incidents, int64_t now)
{
    Arena arena = {0};
    IncidentList list = incidents_list(&arena, incidents);
    bool open = list.count > 0 && now <= list.items[list.count - 1].until;
    int64_t began = open ? list.items[list.count - 1].began : UNKNOWN;
    arena_free(&arena);
    return began;
}

void incidents_free(Incidents *incidents)
{
    arena_free(&incidents->arena);
    *incidents = (Incidents){0};
}
