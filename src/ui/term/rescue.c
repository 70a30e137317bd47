#include "ui/term/rescue.h"

#include "base/file.h"
#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define GRACE_SECONDS 1
#define WRITE_PATIENCE 200 /* milliseconds */

/* Those that end a process, but for the ones on which the console leaves in good order. */
static const int fatal_signals[] = {SIGABRT, SIGALRM, SIGBUS,  SIGFPE,  SIGILL,  SIGPROF,   SIGSEGV,
                                    SIGSYS,  SIGTRAP, SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGIO};

static struct {
    atomic_bool armed, leaving;
    struct termios modes;
    char farewell[256];
    int sink, saved_stderr; /* or -1 */
    struct sigaction earlier_handlers[NSIG];
    stack_t earlier_stack;
    char stack[64 << 10]; /* for the handler, when the main thread's own has overflowed */
} rescue;

bool rescue_in_foreground(void)
{
    pid_t owner = tcgetpgrp(STDIN_FILENO);
    return owner <= 0 || owner == getpgrp();
}

static void restore_stderr(void)
{
    if (rescue.saved_stderr >= 0)
        dup2(rescue.saved_stderr, STDERR_FILENO);
}

static void rescue_now(void)
{
    if (!atomic_exchange(&rescue.armed, false))
        return;
    /* The main thread may be drawing still, or blocked in a write, which now starts again and succeeds. */
    int screen = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    dup2(rescue.sink, STDOUT_FILENO);
    if (rescue_in_foreground()) {
        tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
        tcflush(STDIN_FILENO, TCIFLUSH);
        if (poll(&(struct pollfd){.fd = screen, .events = POLLOUT}, 1, WRITE_PATIENCE) > 0)
            file_write_all(screen, rescue.farewell, strlen(rescue.farewell));
    }
    close(screen);
    restore_stderr();
}

static void on_fatal_signal(int number)
{
    int saved = errno;
    rescue_now();
    if (number != SIGALRM || !rescue.leaving) {
        sigaction(number, &rescue.earlier_handlers[number], NULL);
        raise(number);
    }
    errno = saved;
}

void rescue_soon(void)
{
    if (rescue.armed && !atomic_exchange(&rescue.leaving, true))
        alarm(GRACE_SECONDS);
}

void rescue_arm(const struct termios *modes, const char *farewell)
{
    rescue.modes = *modes;
    snprintf(rescue.farewell, sizeof rescue.farewell, "%s", farewell);
    rescue.sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    /* A library's complaint would land in the middle of the screen. */
    rescue.saved_stderr = isatty(STDERR_FILENO) ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
    if (rescue.saved_stderr >= 0)
        dup2(rescue.sink, STDERR_FILENO);
    rescue.leaving = false;
    rescue.armed = true;

    die_set_hook(rescue_now);
    sigaltstack(&(stack_t){.ss_sp = rescue.stack, .ss_size = sizeof rescue.stack}, &rescue.earlier_stack);
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        int number = fatal_signals[i];
        sigaction(number, NULL, &rescue.earlier_handlers[number]);
        if (number == SIGALRM || rescue.earlier_handlers[number].sa_handler != SIG_IGN)
            sigaction(number, &action, NULL);
    }
}

void rescue_disarm(void)
{
    rescue.armed = false;
    alarm(0);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &rescue.earlier_handlers[fatal_signals[i]], NULL);
    sigaltstack(&rescue.earlier_stack, NULL);
    die_set_hook(NULL);
    restore_stderr();
    if (rescue.saved_stderr >= 0)
        close(rescue.saved_stderr);
    if (rescue.sink >= 0)
        close(rescue.sink);
}
