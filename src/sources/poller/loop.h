/* The poller's thread: a look each second, a sweep when one is due, and the workers' facts as they come. */
#pragma once

#include "sources/poller/mailbox.h"

typedef struct Rounds Rounds;

/* The settings and the desk must outlive it; `earlier` may be NULL. NULL if no thread can be started. */
Rounds *rounds_start(const Settings *settings, Desk *desk, const Snapshot *earlier);
/* Makes it read the desk's wishes. */
void rounds_wake(Rounds *rounds);
/* NULL is fine. */
void rounds_stop(Rounds *rounds);
