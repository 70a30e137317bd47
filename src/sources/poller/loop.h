/* The poller's thread: a scan each second, a sweep when one is due, and the workers' facts as they come. */
#pragma once

#include "sources/poller/mailbox.h"

typedef struct PollLoop PollLoop;

/* The settings and the mailbox must outlive it; `earlier` may be NULL. NULL if no thread can be started. */
PollLoop *poll_loop_start(const Settings *settings, Mailbox *mailbox, const Snapshot *earlier);
/* Makes it read the mailbox's requests. */
void poll_loop_wake(PollLoop *loop);
/* NULL is fine. */
void poll_loop_stop(PollLoop *loop);
