#include "ui/data.h"

#include "actions/catalog.h"
#include "actions/runner/runner.h"
#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "journal/incidents.h"
#include "runbook/logged.h"
#include "runbook/summary.h"
#include "ui/tour.h"

#include <stdlib.h>

/* All that takes a pass over the partitions. */
typedef struct Appraisal {
    Overview overview;
    const Tally *tally;
} Appraisal;

static const void *appraise(Arena *arena, const Snapshot *snapshot)
{
    Appraisal *made = ARENA_NEW(arena, Appraisal);
    made->overview = overview_of(arena, snapshot);
    made->tally = tally_of(arena, snapshot, made->overview.counts, made->overview.loads);
    return made;
}

static bool open_library(Scene *scene, Error *error)
{
    Arena arena = {0};
    ActionCatalog catalog = action_catalog(&arena);
    scene->library = library_open(scene->settings->runbook_dir, &catalog);
    arena_free(&arena);
    /* A folder named for this run is an argument. A mistake in the default one must not lock the operator
     * out. */
    if (scene->settings->runbook_dir && scene->library->mistakes.count > 0)
        return FAIL(error, STATUS_BAD_INPUT, "%s", scene->library->mistakes.items[0]);
    return true;
}

bool scene_open(Scene *scene, const Settings *settings, Error *error)
{
    *scene = (Scene){.settings = settings, .version = 1, .timeline = timeline_new(settings)};
    scene->marks = progress_open(NULL, NULL);
    /* The runbooks are read while the broker works on the first answer. */
    scene->poller = poller_start(settings, (PollerOptions){.appraise = appraise}, error);
    if (!scene->poller || !open_library(scene, error) ||
        !logbook_open(&scene->logbook, &settings->logs, error))
        return false;
    scene->player = poller_player(scene->poller);
    if (settings->tour) {
        scene->player->playing = true;
        scene->player->due = clock_monotonic() + PLAYER_PACE;
    }
    return true;
}

void scene_close(Scene *scene)
{
    poller_stop(scene->poller);
    runbook_view_free(scene->steps);
    progress_close(scene->marks);
    library_close(scene->library);
    logbook_close(&scene->logbook);
    arena_free(&scene->advice);
    if (scene->history)
        history_close(scene->history);
    timeline_free(scene->timeline);
    free(scene->cluster_id);
    arena_free(&scene->arena);
    snapshot_release(scene->snapshot);
}

/* A recording leaves the journal alone: marks made while reading it are not part of the cluster's incident.
 */
static void follow_journal(Scene *scene)
{
    const char *id = scene->snapshot->cluster_id;
    if (!scene_is_live(scene) || !id || text_equal(id, scene->cluster_id))
        return;
    free(scene->cluster_id);
    scene->cluster_id = xstrdup(id);
    if (scene->history)
        history_close(scene->history);
    scene->history = history_open(scene->settings->state_dir, id);
    progress_close(scene->marks);
    scene->marks = progress_open(scene->settings->state_dir, id);
}

/* A runbook closes with its incident. A plan can keep that open, which only the journal shows. */
static void follow_referral(Scene *scene, int64_t now)
{
    const Attachment *attachment = &scene->attachment;
    scene->runbook = referral_follow(&scene->referral, scene->runbook, &scene->attachment, now);
    if (attachment->troubled_at && now - attachment->troubled_at > INCIDENT_QUIET &&
        !progress_in_incident(scene->marks, now))
        scene->runbook = NULL;
}

static void hold_runbook_against(Scene *scene, const Snapshot *snapshot, const Tally *tally)
{
    const LogDigest *logs = scene->logbook.digest;
    scene->referral = referral_of(&scene->advice, scene->library, snapshot, &scene->findings, logs);
    if (!scene->runbook_chosen)
        follow_referral(scene, snapshot->at);
    if (!scene->runbook)
        return;
    scene->steps =
        runbook_evaluate_tallied(scene->runbook, snapshot, tally, &scene->findings, logs, scene->marks);
    scene->attachment.begun &= scene->steps->current != UNKNOWN;
    if (!scene_is_old(scene))
        progress_follow(scene->marks, scene->steps);
}

void scene_evaluate_runbook(Scene *scene)
{
    scene->version++;
    runbook_view_free(scene->steps);
    scene->steps = NULL;
    arena_free(&scene->advice);
    scene->referral = (Referral){0};
    scene->listed = logbook_merge(&scene->logbook, &scene->findings, &scene->advice);
    if (scene->snapshot) {
        hold_runbook_against(scene, scene->snapshot, scene->tally);
    } else if (scene->logbook.digest) {
        Snapshot *stand_in = logged_snapshot(scene->logbook.digest, clock_wall());
        const Appraisal *appraisal = appraise(&stand_in->arena, stand_in);
        hold_runbook_against(scene, stand_in, appraisal->tally);
        snapshot_release(stand_in);
    }
}

static void show(Scene *scene, const Snapshot *snapshot, const Appraisal *appraisal)
{
    snapshot_retain(snapshot);
    snapshot_release(scene->snapshot);
    arena_free(&scene->arena);
    scene->snapshot = snapshot;
    if (!appraisal)
        appraisal = appraise(&scene->arena, snapshot);
    scene->counts = appraisal->overview.counts;
    scene->findings = appraisal->overview.findings;
    scene->loads = appraisal->overview.loads;
    scene->tally = appraisal->tally;
    scene->moving = appraisal->tally->moving;
    scene->gaps = view_gaps(&scene->arena, snapshot);
    follow_journal(scene);
    scene_evaluate_runbook(scene);
}

void scene_show(Scene *scene, const Snapshot *snapshot)
{
    show(scene, snapshot, NULL);
}

static bool refresh_history(Scene *scene)
{
    bool changed = false;
    scene->history_error.status = STATUS_DONE;
    if (scene->history)
        history_refresh(scene->history, &changed, &scene->history_error);
    return changed;
}

static void take_snapshot(Scene *scene)
{
    /* A runbook that later trouble suggested does not belong to an earlier frame. */
    if (scene->player && scene->poll.snapshot->at < scene->now && !scene->runbook_chosen)
        scene->runbook = NULL;
    show(scene, scene->poll.snapshot, scene->poll.appraisal);
    if (scene->settings->tour)
        tour_follow(scene->player);
}

static int64_t time_shown(const Scene *scene)
{
    if (scene_is_live(scene) || !scene->snapshot)
        return clock_wall();
    return scene->player ? player_moment(scene->player)->at : scene->snapshot->at;
}

void scene_refresh(Scene *scene)
{
    uint64_t serial = scene->poll.serial;
    scene->poll = poller_take(scene->poller);
    if (scene->poll.snapshot && (!scene->snapshot || scene->poll.serial != serial))
        take_snapshot(scene);
    snapshot_release(scene->poll.snapshot);
    scene->poll.snapshot = NULL;
    scene->now = time_shown(scene);

    bool logs_changed = logbook_refresh(&scene->logbook, scene->timeline, scene->now);
    if (progress_refresh(scene->marks) || logs_changed)
        scene_evaluate_runbook(scene);
    if (timeline_update(scene->timeline, scene->poller))
        scene->version++;
    if (refresh_history(scene))
        scene->version++;
}

bool scene_is_live(const Scene *scene)
{
    return scene->settings->from.count == 0;
}

bool scene_has_only_logs(const Scene *scene)
{
    return settings_have_only_logs(scene->settings);
}

const char *scene_why_unknown(const Scene *scene)
{
    return scene_has_only_logs(scene) ? "Not known from logs alone: start kmedic with -b or --from."
                                      : "Not known until a broker answers.";
}

bool scene_has_frames(const Scene *scene)
{
    return scene->player && recording_length(scene->player->recording) > 1;
}

bool scene_is_old(const Scene *scene)
{
    return scene->snapshot && scene->poll.silent_since != 0;
}

const Run *scene_run(const Scene *scene, RunState state)
{
    for (size_t i = scene->history ? history_count(scene->history) : 0; i > 0; i--)
        if (history_at(scene->history, i - 1)->state == state)
            return history_at(scene->history, i - 1);
    return NULL;
}

const Run *scene_moving(const Scene *scene)
{
    return scene->history ? runner_moving(scene->history) : NULL;
}

const Run *scene_stalled(const Scene *scene)
{
    const Run *run = scene_moving(scene);
    return run && run->state == RUN_RUNNING && run->progress.stall ? run : NULL;
}

bool scene_may_change(const Scene *scene, Error *error)
{
    if (!scene_is_live(scene))
        return FAIL(error, STATUS_REFUSED, "this is a recording, with no cluster behind it");
    return runner_may_change(scene->settings, error);
}
