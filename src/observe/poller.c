/* The console's side of the poller. The threads are in poller/. */
#include "observe/poller.h"

#include "base/mem.h"
#include "observe/poller/rounds.h"
#include "observe/saved.h"

#include <stdlib.h>

struct Poller {
    Desk desk;
    Rounds *rounds; /* NULL when showing a file */
};

static bool show_file(Poller *poller, const StringList *paths, Error *error)
{
    Snapshot *snapshot = saved_read(paths, error);
    if (!snapshot)
        return false;
    desk_publish(&poller->desk, snapshot, NULL);
    snapshot_release(snapshot);
    return true;
}

static bool watch_cluster(Poller *poller, const Settings *settings, Error *error)
{
    poller->rounds = rounds_start(settings, &poller->desk);
    return poller->rounds || FAIL(error, STATUS_FAILED, "cannot start a thread to watch the cluster");
}

Poller *poller_start(const Settings *settings, Error *error)
{
    Poller *poller = xcalloc(1, sizeof *poller);
    if (!desk_open(&poller->desk, error)) {
        free(poller);
        return NULL;
    }
    if (settings->from.count ? show_file(poller, &settings->from, error)
                             : watch_cluster(poller, settings, error))
        return poller;
    poller_stop(poller);
    return NULL;
}

void poller_stop(Poller *poller)
{
    if (!poller)
        return;
    rounds_stop(poller->rounds);
    desk_close(&poller->desk);
    free(poller);
}

Desk *poller_desk(Poller *poller)
{
    return &poller->desk;
}

int poller_fd(const Poller *poller)
{
    return poller->desk.bell[0];
}

Poll poller_take(Poller *poller)
{
    return desk_take(&poller->desk);
}

void poller_focus(Poller *poller, const Focus *focus)
{
    if (poller->rounds && desk_set_focus(&poller->desk, focus))
        rounds_wake(poller->rounds);
}

void poller_sweep_now(Poller *poller)
{
    if (!poller->rounds)
        return;
    desk_ask_sweep(&poller->desk);
    rounds_wake(poller->rounds);
}
