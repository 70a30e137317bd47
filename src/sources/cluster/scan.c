#include "sources/cluster/scan.h"

#include "base/clock.h"

void look_begin(Look *look, Observer *observer, Snapshot *snapshot)
{
    *look = (Look){.observer = observer,
                   .client = observer->client,
                   .snapshot = snapshot,
                   .deadline = clock_monotonic() + observer->settings->timeout};
}

static void drop(Task *task)
{
    if (!task->over)
        call_abandon(task->call);
    task->over = true;
}

void look_end(Look *look)
{
    FOR_EACH (Task *, task, look->tasks)
        drop(*task);
    arena_free(&look->arena);
}

void look_drop(Look *look, const void *context)
{
    FOR_EACH (Task *, task, look->tasks)
        if ((*task)->context == context)
            drop(*task);
}

void look_drop_part(Look *look, Part part)
{
    FOR_EACH (Task *, task, look->tasks)
        if ((*task)->part == part)
            drop(*task);
}

void look_excuse(Look *look, const void *context)
{
    FOR_EACH (Task *, task, look->tasks)
        if ((*task)->context == context)
            (*task)->optional = true;
}

static const Contact *given_up_on(Look *look, Address address)
{
    if (!look->observer->impatient)
        return NULL;
    const Contact *contact = contacts_get(&look->observer->contacts, address);
    return contact->silent ? contact : NULL;
}

Route look_route(Look *look, Address address, Lane lane)
{
    return (Route){address, lane, given_up_on(look, address) ? clock_monotonic() : look->deadline};
}

Route look_route_within(Look *look, Address address, Lane lane, int64_t patience)
{
    Route route = look_route(look, address, lane);
    route.deadline = MIN_OF(route.deadline, clock_monotonic() + patience);
    return route;
}

const char *look_why(Look *look, Address address, const Fault *fault)
{
    const Contact *silent = given_up_on(look, address);
    return arena_strdup(&look->arena, silent ? silent->silence.message : fault->message);
}

void look_suspect(Look *look, Address address, const Fault *fault)
{
    Contact *contact = contacts_get(&look->observer->contacts, address);
    if (fault->kind == FAULT_TIMEOUT && !contact->silent) {
        contact->silent = true;
        contact->silence = *fault;
    }
}

void look_await(Look *look, Task task)
{
    task.optional |= !task.call && !task.awaited;
    LIST_ADD(&look->arena, look->tasks, arena_copy(&look->arena, &task, 1, sizeof task));
}

void look_open(Look *look, Part part, Closing closing)
{
    look->parts[part].open = true;
    look->parts[part].closing = closing;
    look->parts[part].began = clock_monotonic();
    look->snapshot->parts[part].error = NULL;
}

void look_learned(Look *look, Part part)
{
    look->parts[part].learned = true;
    look->parts[part].cost = clock_monotonic() - look->parts[part].began;
}

void look_failed(Look *look, Part part, const char *format, ...)
{
    if (part == NO_PART || look->snapshot->parts[part].error)
        return;
    va_list arguments;
    va_start(arguments, format);
    look->snapshot->parts[part].error = arena_vprintf(&look->snapshot->arena, format, arguments);
    va_end(arguments);
}

void look_gap(Look *look, const char *format, ...)
{
    Snapshot *snapshot = look->snapshot;
    va_list arguments;
    va_start(arguments, format);
    const char *gap = arena_vprintf(&snapshot->arena, format, arguments);
    va_end(arguments);
    LIST_ADD(&snapshot->arena, snapshot->gaps, gap);
}

void look_report(Look *look, const char *what, size_t done, size_t total)
{
    Progress progress = look->observer->progress;
    if (progress.report)
        progress.report(progress.context, what, done, total);
}

/* Forgets the tasks that are over, and closes the parts that have none left. False if nothing is awaited. */
static bool tidy(Look *look)
{
    bool busy[PART_COUNT + 1] = {0}, any = false;
    size_t kept = 0;
    FOR_EACH (Task *, task, look->tasks) {
        if ((*task)->over)
            continue;
        if (!(*task)->optional)
            any = busy[(*task)->part] = true;
        look->tasks.items[kept++] = *task;
    }
    look->tasks.count = kept;

    for (Part part = 0; part < PART_COUNT; part++) {
        if (!look->parts[part].open || busy[part])
            continue;
        look->parts[part].open = false;
        Closing closing = look->parts[part].closing;
        if (closing.run)
            closing.run(look, closing.context);
        if (look->parts[part].learned)
            look->snapshot->parts[part].at = clock_wall();
    }
    return any;
}

static void wait_for_news(Look *look)
{
    int64_t until = MAX_OF(look->deadline, clock_monotonic() + SECONDS(1));
    look->waiting.count = 0;
    FOR_EACH (Task *, task, look->tasks) {
        if ((*task)->over)
            continue;
        if ((*task)->call)
            LIST_ADD(&look->arena, look->waiting, (*task)->call);
        else
            until = MIN_OF(until, (*task)->due);
    }
    client_wait_any(look->client, look->waiting.items, look->waiting.count, until);
}

static void note_outcome(Look *look, const Task *task, int64_t now)
{
    Contact *contact = contacts_get(&look->observer->contacts, task->address);
    if (call_answered(task->call)) {
        contact->answered_at = now;
        contact->silent = false;
    } else if (now > contact->answered_at) {
        contact->failed_at = now;
    }
}

static void dispatch(Look *look)
{
    int64_t now = clock_monotonic();
    /* By index, as a handler may add tasks. */
    for (size_t i = 0; i < look->tasks.count; i++) {
        Task *task = look->tasks.items[i];
        if (task->over || (task->call ? !call_done(task->call) : task->due > now))
            continue;
        task->over = true;
        if (task->call)
            note_outcome(look, task, now);
        task->handle(look, task);
    }
}

void look_run(Look *look)
{
    while (tidy(look)) {
        wait_for_news(look);
        dispatch(look);
    }
}
