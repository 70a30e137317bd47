/* Making a recording. */
#include "observe/recording.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "observe/observer.h"
#include "observe/poller.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define FRAME_INTERVAL SECONDS(1)

typedef struct Reel {
    const char *path;
    int fd; /* -1 until the first frame */
    size_t frames;
} Reel;

static bool cannot_write(const Reel *reel, Error *error)
{
    return FAIL(error, STATUS_FAILED, "cannot write %s: %s", reel->path, strerror(errno));
}

/* The first frame replaces an earlier file whole or not at all. */
static bool write_lines(Reel *reel, const Buf *lines, Error *error)
{
    if (text_equal(reel->path, "-"))
        return file_write_all(STDOUT_FILENO, lines->data, lines->length) || cannot_write(reel, error);
    if (!reel->frames)
        return file_replace(reel->path, lines->data, lines->length, error);
    if (reel->fd < 0)
        reel->fd = open(reel->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (reel->fd >= 0 && file_write_all(reel->fd, lines->data, lines->length)) ||
           cannot_write(reel, error);
}

static bool add_frame(Reel *reel, const Snapshot *snapshot, Error *error)
{
    Buf lines = {0};
    if (!reel->frames)
        recording_write_header(&lines);
    recording_write_frame(&lines, snapshot);
    bool written = write_lines(reel, &lines, error);
    reel->frames += written;
    buf_free(&lines);
    return written;
}

static bool capture_one(const Settings *settings, Reel *reel, Error *error)
{
    Observer *observer = observer_new(settings);
    Snapshot *snapshot = observer_survey(observer, error);
    bool written = snapshot && add_frame(reel, snapshot, error);
    snapshot_release(snapshot);
    observer_free(observer);
    return written;
}

static bool capture_more(const Settings *settings, Reel *reel, int64_t until, Error *error)
{
    Poller *poller = poller_start(settings, error);
    if (!poller)
        return false;
    poller_focus(poller, &(Focus){.groups = true});
    bool written = true;
    uint64_t serial = 0;
    for (int64_t left; written && (left = until - clock_monotonic()) > 0;) {
        clock_sleep(MIN_OF(left, FRAME_INTERVAL));
        Poll poll = poller_take(poller);
        /* The poller's first snapshots have only the partitions, and would be a step back. */
        if (poll.snapshot && poll.serial != serial && poll.snapshot->parts[PART_REACH].at)
            written = add_frame(reel, poll.snapshot, error);
        serial = poll.serial;
        snapshot_release(poll.snapshot);
    }
    poller_stop(poller);
    return written;
}

bool recording_capture(const Settings *settings, const char *path, int64_t duration, size_t *frames,
                       Error *error)
{
    int64_t until = clock_monotonic() + duration;
    Reel reel = {path, -1, 0};
    bool written = capture_one(settings, &reel, error) &&
                   (!duration || settings->from.count || capture_more(settings, &reel, until, error));
    if (reel.fd >= 0 && close(reel.fd) != 0 && written)
        written = cannot_write(&reel, error);
    if (frames)
        *frames = reel.frames;
    return written;
}
