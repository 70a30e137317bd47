#include "ui/drafter.h"

#include "base/mem.h"
#include "base/signals.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Drafter {
    Drafter *next;
    bool abandoned;
    pthread_t thread;
    Intent intent;            /* zeroed, but for its arena, for a recovery */
    DiskAnswers answers;      /* in that arena */
    Collector *collector;     /* of a live cluster; */
    const Snapshot *snapshot; /* or else the recording's */

    Drafted result; /* the thread's own until it has finished */

    pthread_mutex_t lock; /* guards the status, and the freeing of the collector */
    DraftStatus status;
};

static void report(void *context, const char *what, size_t done, size_t total)
{
    Drafter *drafter = context;
    pthread_mutex_lock(&drafter->lock);
    snprintf(drafter->status.what, sizeof drafter->status.what, "%s", what);
    drafter->status.done = done;
    drafter->status.total = total;
    pthread_mutex_unlock(&drafter->lock);
}

static void *draft(void *context)
{
    Drafter *drafter = context;
    Drafted *result = &drafter->result;
    const Intent *intent = &drafter->intent;
    IdList lost = drafter->answers.lost, empty = drafter->answers.empty;
    if (!intent->action && drafter->collector)
        result->review = recovery_review_draft(drafter->collector, lost, empty, &result->error);
    else if (!intent->action)
        result->review = recovery_review_draft_from(drafter->snapshot, lost, empty, &result->error);
    else if (drafter->collector)
        result->plan = action_draft(&drafter->intent, drafter->collector, &result->refused, &result->error);
    else
        result->plan =
            action_draft_from(&drafter->intent, drafter->snapshot, &result->refused, &result->error);

    /* Closing the connections can wait too, so it happens here. */
    pthread_mutex_lock(&drafter->lock);
    Collector *collector = drafter->collector;
    drafter->collector = NULL;
    pthread_mutex_unlock(&drafter->lock);
    if (collector)
        collector_free(collector);

    pthread_mutex_lock(&drafter->lock);
    drafter->status.finished = true;
    pthread_mutex_unlock(&drafter->lock);
    return NULL;
}

static void drafter_free(Drafter *drafter)
{
    if (drafter->collector)
        collector_free(drafter->collector);
    snapshot_release(drafter->snapshot);
    plan_free(drafter->result.plan);
    plan_free(drafter->result.refused);
    recovery_review_free(drafter->result.review);
    intent_free(&drafter->intent);
    pthread_mutex_destroy(&drafter->lock);
    free(drafter);
}

static bool take_request(Drafter *drafter, const DraftRequest *request, Error *error)
{
    Intent *intent = &drafter->intent;
    if (!request->action) {
        drafter->answers.lost = ids_copy(&intent->arena, request->answers.lost);
        drafter->answers.empty = ids_copy(&intent->arena, request->answers.empty);
        return true;
    }
    if (!action_find(request->action))
        return FAIL(error, STATUS_BAD_INPUT, "there is no action \"%s\"", request->action);
    intent_init(intent, action_find(request->action));
    FOR_EACH (const ActionArgument, argument, request->arguments)
        if (!intent_set(intent, argument->name, argument->value, error))
            return false;
    return intent_check(intent, error);
}

static bool launch(Drafter *drafter, const ConsoleData *data, Error *error)
{
    if (console_data_is_live(data)) {
        drafter->collector = collector_new(data->settings);
        collector_set_progress(drafter->collector, (Progress){report, drafter});
    } else {
        drafter->snapshot = snapshot_retain(data->snapshot);
    }
    int failure = signals_start_deaf_thread(&drafter->thread, draft, drafter);
    return !failure || FAIL(error, STATUS_FAILED, "cannot start a thread: %s", strerror(failure));
}

Drafter *drafter_start(Drafter **drafters, const ConsoleData *data, const DraftRequest *request, Error *error)
{
    Drafter *drafter = xcalloc(1, sizeof *drafter);
    pthread_mutex_init(&drafter->lock, NULL);
    if (!take_request(drafter, request, error) || !launch(drafter, data, error)) {
        drafter_free(drafter);
        return NULL;
    }
    drafter->next = *drafters;
    *drafters = drafter;
    return drafter;
}

DraftStatus drafter_status(Drafter *drafter)
{
    pthread_mutex_lock(&drafter->lock);
    DraftStatus status = drafter->status;
    pthread_mutex_unlock(&drafter->lock);
    return status;
}

Drafted drafter_take(Drafter *drafter)
{
    Drafted result = drafter->result;
    drafter->result = (Drafted){0};
    return result;
}

void drafter_abandon(Drafter *drafter)
{
    drafter->abandoned = true;
    pthread_mutex_lock(&drafter->lock);
    if (drafter->collector)
        collector_cancel(drafter->collector);
    pthread_mutex_unlock(&drafter->lock);
}

void drafters_reap(Drafter **drafters, bool wait)
{
    while (*drafters) {
        Drafter *drafter = *drafters;
        if (!drafter->abandoned || !(wait || drafter_status(drafter).finished)) {
            drafters = &drafter->next;
            continue;
        }
        *drafters = drafter->next;
        pthread_join(drafter->thread, NULL);
        drafter_free(drafter);
    }
}
