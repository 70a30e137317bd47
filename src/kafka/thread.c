#include "kafka/thread.h"

#include "base/signals.h"

bool thread_detach(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    bool started = signals_start_deaf_thread(&thread, run, argument) == 0;
    if (started)
        pthread_detach(thread);
    return started;
}
