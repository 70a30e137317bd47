/* The console's side of the poller. Its thread is in loop.c. */
#include "sources/poller/poller.h"

#include "base/clock.h"
#include "base/mem.h"
#include "sources/poller/loop.h"
#include "sources/recording/player.h"
#include "sources/saved.h"

#include <stdlib.h>

struct Poller {
    Mailbox mailbox;
    PollLoop *loop; /* NULL when showing a file, or nothing */
    Player player;  /* zeroed unless that file is a recording */
};

static bool show_file(Poller *poller, const Settings *settings, Error *error)
{
    Saved saved;
    if (!saved_open(settings, &saved, error))
        return false;
    poller->player = (Player){saved.recording, .frame = saved.frame, .goal = saved.frame};
    mailbox_publish(&poller->mailbox, saved.snapshot, NULL);
    snapshot_release(saved.snapshot);
    return true;
}

static bool watch_cluster(Poller *poller, const Settings *settings, PollerOptions options, Error *error)
{
    poller->mailbox.analyse = options.analyse;
    poller->mailbox.settings = settings;
    poller->loop = poll_loop_start(settings, &poller->mailbox, options.earlier);
    return poller->loop || FAIL(error, STATUS_FAILED, "cannot start a thread to watch the cluster");
}

Poller *poller_start(const Settings *settings, PollerOptions options, Error *error)
{
    Poller *poller = xcalloc(1, sizeof *poller);
    if (!mailbox_open(&poller->mailbox, error)) {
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
    poll_loop_stop(poller->loop);
    recording_close(poller->player.recording);
    mailbox_close(&poller->mailbox);
    free(poller);
}

Mailbox *poller_mailbox(Poller *poller)
{
    return &poller->mailbox;
}

int poller_fd(const Poller *poller)
{
    return poller->mailbox.wake_pipe[0];
}

static Poll take_frame(Poller *poller)
{
    Snapshot *next = player_advance(&poller->player, clock_monotonic());
    if (next)
        mailbox_publish(&poller->mailbox, next, NULL);
    snapshot_release(next);
    Poll poll = mailbox_take(&poller->mailbox);
    const Moment *moment = player_moment(&poller->player);
    poll.silent_since = moment->silent_since;
    if (moment->silent_since)
        error_set(&poll.error, STATUS_FAILED, "%s", moment->silence);
    return poll;
}

Poll poller_take(Poller *poller)
{
    return poller->player.recording ? take_frame(poller) : mailbox_take(&poller->mailbox);
}

Player *poller_player(Poller *poller)
{
    return poller->player.recording ? &poller->player : NULL;
}

void poller_focus(Poller *poller, const Focus *focus)
{
    if (poller->loop && mailbox_set_focus(&poller->mailbox, focus))
        poll_loop_wake(poller->loop);
}

void poller_sweep_now(Poller *poller)
{
    if (!poller->loop)
        return;
    mailbox_ask_sweep(&poller->mailbox);
    poll_loop_wake(poller->loop);
}
