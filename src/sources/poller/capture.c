#include "sources/poller/capture.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sources/poller/timeline.h"
#include "sources/recording/recorder.h"
#include "sources/source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define FRAME_INTERVAL SECONDS(1)
#define MOST_LAGGING 200 /* partitions whose replica logs are read, besides the offline ones */

typedef struct Output {
    Capture *capture;
    int fd; /* -1 until the first frame */
    Recorder recorder;
    Timeline *timeline;
    const Snapshot *last;
} Output;

static bool cannot_write(const Output *output, Error *error)
{
    return FAIL(error, STATUS_FAILED, "cannot write %s: %s", output->capture->path, strerror(errno));
}

static bool write_lines(Output *output, const Buf *lines, Error *error)
{
    const char *path = output->capture->path;
    if (text_equal(path, "-"))
        return file_write_all(STDOUT_FILENO, lines->data, lines->length) || cannot_write(output, error);
    if (output->fd >= 0)
        return file_write_all(output->fd, lines->data, lines->length) || cannot_write(output, error);
    output->fd = file_create(path, lines->data, lines->length, error);
    return output->fd >= 0;
}

static bool add_frame(Output *output, const Poll *poll, Error *error)
{
    Buf lines = {0};
    recorder_add(&output->recorder, &lines, poll->snapshot, poll->silent_since, poll->error.message,
                 timeline_lines(output->timeline));
    bool written = write_lines(output, &lines, error);
    output->capture->frames += written;
    output->capture->silent_frames += written && poll->silent_since;
    buf_free(&lines);
    snapshot_retain(poll->snapshot);
    snapshot_release(output->last);
    output->last = poll->snapshot;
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
                "a recording would pass saved text off as a snapshot taken now: hand over the text itself");
}

static bool capture_one(const Settings *settings, Output *output, Error *error)
{
    Collector *collector = collector_new(settings);
    Snapshot *snapshot = source_read(collector, error);
    if (snapshot) {
        scan_closer(collector, snapshot);
        timeline_follow(output->timeline, snapshot->cluster_id);
    }
    bool written =
        snapshot && may_record(snapshot, error) && add_frame(output, &(Poll){.snapshot = snapshot}, error);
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

static bool capture_more(const Settings *settings, Output *output, int64_t until, Error *error)
{
    Poller *poller = poller_start(settings, (PollerOptions){.earlier = output->last}, error);
    if (!poller)
        return false;
    bool written = true;
    for (int64_t left; written && !*output->capture->stop && (left = until - clock_monotonic()) > 0;) {
        focus_on_trouble(poller, output->last);
        clock_sleep(MIN_OF(left, FRAME_INTERVAL));
        Poll poll = poller_take(poller);
        const Snapshot *taken = poll.snapshot;
        timeline_update(output->timeline, poller);
        /* The poller's first snapshots have only the partitions, and would be a step back. */
        if (!taken || (taken->partitions.count && !taken->parts[PART_REACH].at))
            poll.snapshot = output->last;
        if (poll.snapshot != output->last || poll.silent_since)
            written = add_frame(output, &poll, error);
        snapshot_release(taken);
    }
    poller_stop(poller);
    return written;
}

bool capture_run(Capture *capture, const Settings *settings, Error *error)
{
    int64_t until = clock_monotonic() + capture->duration;
    Output output = {capture, -1, .timeline = timeline_new(settings)};
    bool written = capture_one(settings, &output, error) &&
                   (!capture->duration || capture_more(settings, &output, until, error));
    if (output.fd >= 0 && !file_close_synced(output.fd) && written)
        written = cannot_write(&output, error);
    snapshot_release(output.last);
    timeline_free(output.timeline);
    recorder_free(&output.recorder);
    return written;
}
