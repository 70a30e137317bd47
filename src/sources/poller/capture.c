#include "sources/poller/capture.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sources/cluster/collector.h"
#include "sources/poller/timeline.h"
#include "sources/recording/recorder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define FRAME_INTERVAL SECONDS(1)
#define MOST_LAGGING 200 /* partitions whose copies are read, besides the offline ones */

typedef struct Reel {
    Capture *capture;
    int fd; /* -1 until the first frame */
    Recorder recorder;
    Timeline *timeline;
    const Snapshot *last;
} Reel;

static bool cannot_write(const Reel *reel, Error *error)
{
    return FAIL(error, STATUS_FAILED, "cannot write %s: %s", reel->capture->path, strerror(errno));
}

static bool write_lines(Reel *reel, const Buf *lines, Error *error)
{
    const char *path = reel->capture->path;
    if (text_equal(path, "-"))
        return file_write_all(STDOUT_FILENO, lines->data, lines->length) || cannot_write(reel, error);
    if (reel->fd >= 0)
        return file_write_all(reel->fd, lines->data, lines->length) || cannot_write(reel, error);
    reel->fd = file_create(path, lines->data, lines->length, error);
    return reel->fd >= 0;
}

static bool add_frame(Reel *reel, const Poll *poll, Error *error)
{
    Buf lines = {0};
    recorder_add(&reel->recorder, &lines, poll->snapshot, poll->silent_since, poll->error.message,
                 timeline_lines(reel->timeline));
    bool written = write_lines(reel, &lines, error);
    reel->capture->frames += written;
    reel->capture->silent_frames += written && poll->silent_since;
    buf_free(&lines);
    snapshot_retain(poll->snapshot);
    snapshot_release(reel->last);
    reel->last = poll->snapshot;
    return written;
}

static PartitionList lagging(Arena *arena, const Snapshot *snapshot)
{
    PartitionList chosen = {0};
    FOR_EACH (const Partition, partition, snapshot->partitions)
        if (partition->leader != NO_NODE && partition->isr_count < partition->replica_count &&
            chosen.count < MOST_LAGGING)
            LIST_ADD(arena, chosen, partition);
    return chosen;
}

/* Whoever reads the recording cannot ask the cluster, so this reads what `status` leaves for later. */
static void scan_closer(Collector *collector, Snapshot *snapshot)
{
    if (snapshot->source != SOURCE_CLUSTER || !snapshot->partitions.count)
        return;
    Arena arena = {0};
    PartitionList partitions = lagging(&arena, snapshot);
    if (partitions.count)
        collector_read_replica_logs(collector, snapshot, &partitions, LOG_SIZES | LOG_EPOCHS);
    if (!snapshot->parts[PART_GROUPS].at && snapshot_topic(snapshot, OFFSETS_TOPIC))
        collector_read_groups(collector, snapshot, NULL, NULL);
    arena_free(&arena);
}

static bool may_record(const Snapshot *snapshot, Error *error)
{
    return snapshot->source != SOURCE_TEXT ||
           FAIL(error, STATUS_REFUSED,
                "a recording would pass saved text off as a look taken now: hand over the text itself");
}

static bool capture_one(const Settings *settings, Reel *reel, Error *error)
{
    Collector *collector = collector_new(settings);
    Snapshot *snapshot = collector_scan_all(collector, error);
    if (snapshot) {
        scan_closer(collector, snapshot);
        timeline_follow(reel->timeline, snapshot->cluster_id);
    }
    bool written =
        snapshot && may_record(snapshot, error) && add_frame(reel, &(Poll){.snapshot = snapshot}, error);
    snapshot_release(snapshot);
    collector_free(collector);
    return written;
}

static void focus_on_trouble(Poller *poller, const Snapshot *snapshot)
{
    Arena arena = {0};
    Focus focus = {.groups = true};
    PartitionList partitions = lagging(&arena, snapshot);
    FOR_EACH (const Partition *, each, partitions)
        LIST_ADD(&arena, focus.partitions,
                 (FocusPartition){partition_topic(snapshot, *each)->name, (*each)->index});
    poller_focus(poller, &focus);
    arena_free(&arena);
}

static bool capture_more(const Settings *settings, Reel *reel, int64_t until, Error *error)
{
    Poller *poller = poller_start(settings, (PollerOptions){.earlier = reel->last}, error);
    if (!poller)
        return false;
    bool written = true;
    for (int64_t left; written && !*reel->capture->stop && (left = until - clock_monotonic()) > 0;) {
        focus_on_trouble(poller, reel->last);
        clock_sleep(MIN_OF(left, FRAME_INTERVAL));
        Poll poll = poller_take(poller);
        const Snapshot *taken = poll.snapshot;
        timeline_update(reel->timeline, poller);
        /* The poller's first snapshots have only the partitions, and would be a step back. */
        if (!taken || (taken->partitions.count && !taken->parts[PART_REACH].at))
            poll.snapshot = reel->last;
        if (poll.snapshot != reel->last || poll.silent_since)
            written = add_frame(reel, &poll, error);
        snapshot_release(taken);
    }
    poller_stop(poller);
    return written;
}

bool capture_run(Capture *capture, const Settings *settings, Error *error)
{
    int64_t until = clock_monotonic() + capture->duration;
    Reel reel = {capture, -1, .timeline = timeline_new(settings)};
    bool written = capture_one(settings, &reel, error) &&
                   (!capture->duration || capture_more(settings, &reel, until, error));
    if (reel.fd >= 0 && !file_close_synced(reel.fd) && written)
        written = cannot_write(&reel, error);
    snapshot_release(reel.last);
    timeline_free(reel.timeline);
    recorder_free(&reel.recorder);
    return written;
}
