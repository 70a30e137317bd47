/* Preloaded into kmedic, this tears one line of the journal: half of it is written, and then the write fails
 * or the process is killed. Or it stops the process before the line.
 *
 *   JOURNAL_FAULT_MARK   text that the line holds, such as "type":"intent"
 *   JOURNAL_FAULT_NTH    which of those lines, from 1
 *   JOURNAL_FAULT        "error", "kill" or "stop"
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static ssize_t really_write(int fd, const void *bytes, size_t length)
{
    return syscall(SYS_write, fd, bytes, length);
}

static bool is_journal(int fd)
{
    int flags = fcntl(fd, F_GETFL);
    return fd > STDERR_FILENO && flags >= 0 && flags & O_APPEND;
}

ssize_t write(int fd, const void *bytes, size_t length) // NOLINT(readability-inconsistent-*)
{
    static long seen;
    const char *how = getenv("JOURNAL_FAULT"), *mark = getenv("JOURNAL_FAULT_MARK"),
               *nth = getenv("JOURNAL_FAULT_NTH");
    if (!how || !mark || !nth || !is_journal(fd))
        return really_write(fd, bytes, length);
    if (!memmem(bytes, length, mark, strlen(mark)) || ++seen != strtol(nth, NULL, 10))
        return really_write(fd, bytes, length);

    if (strcmp(how, "stop") == 0) {
        raise(SIGSTOP);
        return really_write(fd, bytes, length);
    }
    static const char proof[] = "the journal write was torn\n";
    really_write(STDERR_FILENO, proof, sizeof proof - 1);
    really_write(fd, bytes, length / 2);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    errno = ENOSPC;
    return -1;
}
