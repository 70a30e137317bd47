/* The console's side of the poller. The threads are in poller/. */
#include "sources/poller/poller.h"

#include "base/clock.h"
#include "base/mem.h"
#include "sources/poller/loop.h"
#include "sources/recording/player.h"
#include "sources/saved.h"

#include <stdlib.h>

struct Poller {
    Desk desk;
    Rounds *rounds; /* NULL when showing a file, or nothing */
    Player player;  /* zeroed unless that file is a recording */
};

static bool show_file(Poller *poller, const Settings *settings, Error *error)
{
    Saved saved;
    if (!saved_open(settings, &saved, error))
        return false;
    poller->player = (Player){saved.recording, .frame = saved.frame, .goal = saved.frame};
    desk_publish(&poller->desk, saved.snapshot, NULL);
    snapshot_release(saved.snapshot);
    return true;
}

static bool watch_cluster(Poller *poller, const Settings *settings, PollerOptions options, Error *error)
{
    poller->desk.appraise = options.appraise;
    poller->rounds = rounds_start(settings, &poller->desk, options.earlier);
    return poller->rounds || FAIL(error, STATUS_FAILED, "cannot start a thread to watch the cluster");
}

Poller *poller_start(const Settings *settings, PollerOptions options, Error *error)
{
    Poller *poller = xcalloc(1, sizeof *poller);
    if (!desk_open(&poller->desk, error)) {
        free(poller);
        return NULL;
    }
    if (settings_have_only_logs(settings))
        return poller;
    if (settings->from.count ? show_file(poller, settings, error)
                             : watch_cluster(poller, settings, options, error))
        return poller;
    poller_stop(poller);
    return NULL;
}

void poller_stop(Poller *poller)
{
    if (!poller)
        return;
    rounds_stop(poller->rounds);
    recording_close(poller->player.recording);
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

static Poll take_frame(Poller *poller)
{
    Snapshot *next = player_advance(&poller->player, clock_monotonic());
    if (next)
        desk_publish(&poller->desk, next, NULL);
    snapshot_release(next);
    Poll poll = desk_take(&poller->desk);
    const Moment *moment = player_moment(&poller->player);
    poll.silent_since = moment->silent_since;
    if (moment->silent_since)
        error_set(&poll.error, STATUS_FAILED, "%s", moment->silence);
    return poll;
}

Poll poller_take(Poller *poller)
{
    return poller->player.recording ? take_frame(poller) : desk_take(&poller->desk);
}

Player *poller_player(Poller *poller)
{
    return poller->player.recording ? &poller->player : NULL;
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
