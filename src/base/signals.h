/* Which thread takes which signal. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that leaves every signal to the main one, but for its own faults. Returns 0 or an errno
 * value. */
int signals_start_deaf_thread(pthread_t *thread, void *(*run)(void *), void *argument);
/* The same, for a thread that nobody joins, as for a library call that takes no deadline. */
bool signals_start_detached(void *(*run)(void *), void *argument);
/* For a thread that a library started. A fault that is blocked kills the process without running its handler,
 * which would leave the terminal raw. */
void signals_hear_faults(void);
