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
    Intent intent;
    Collector *collector;     /* of a live cluster; */
    const Snapshot *snapshot; /* or else the recording's */

    Plan *plan, *refused; /* with the error, the thread's own until it has finished */
    Error error;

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
    if (drafter->collector)
        drafter->plan =
            action_draft(&drafter->intent, drafter->collector, &drafter->refused, &drafter->error);
    else
        drafter->plan =
            action_draft_from(&drafter->intent, drafter->snapshot, &drafter->refused, &drafter->error);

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
    plan_free(drafter->plan);
    plan_free(drafter->refused);
    intent_free(&drafter->intent);
    pthread_mutex_destroy(&drafter->lock);
    free(drafter);
}

static bool launch(Drafter *drafter, const ConsoleData *data, const ActionArgumentList *arguments,
                   Error *error)
{
    FOR_EACH (const ActionArgument, argument, *arguments)
        if (!intent_set(&drafter->intent, argument->name, argument->value, error))
            return false;
    if (!intent_check(&drafter->intent, error))
        return false;

    if (console_data_is_live(data)) {
        drafter->collector = collector_new(data->settings);
        collector_set_progress(drafter->collector, (Progress){report, drafter});
    } else {
        drafter->snapshot = snapshot_retain(data->snapshot);
    }
    int failure = signals_start_deaf_thread(&drafter->thread, draft, drafter);
    return !failure || FAIL(error, STATUS_FAILED, "cannot start a thread: %s", strerror(failure));
}

Drafter *drafter_start(Drafter **drafters, const ConsoleData *data, const char *action,
                       const ActionArgumentList *arguments, Error *error)
{
    if (!action_find(action)) {
        error_set(error, STATUS_BAD_INPUT, "there is no action \"%s\"", action);
        return NULL;
    }
    Drafter *drafter = xcalloc(1, sizeof *drafter);
    pthread_mutex_init(&drafter->lock, NULL);
    intent_init(&drafter->intent, action_find(action));
    if (!launch(drafter, data, arguments, error)) {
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

Plan *drafter_take(Drafter *drafter, Plan **refused, Error *error)
{
    Plan *plan = drafter->plan;
    *refused = drafter->refused;
    *error = drafter->error;
    drafter->plan = drafter->refused = NULL;
    return plan;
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
