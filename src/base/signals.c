#include "base/signals.h"

#include "base/base.h"

#include <signal.h>

void signals_hear_faults(void)
{
    static const int numbers[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t faults;
    sigemptyset(&faults);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&faults, numbers[i]);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

int signals_start_deaf_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    signals_hear_faults();
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

bool signals_start_detached(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    return signals_start_deaf_thread(&thread, run, argument) == 0 && pthread_detach(thread) == 0;
}
