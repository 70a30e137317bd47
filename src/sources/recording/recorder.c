#include "sources/recording/recorder.h"

#include "base/clock.h"
#include "base/text.h"
#include "findings/findings.h"
#include "sources/recording/frame.h"
#include "sources/recording/patch.h"

/* A whole frame follows this many times its size in changes, which bounds the cost of going to any frame. */
#define PATCHES_PER_WHOLE 4

static void end_line(Buf *out, JsonWriter *json)
{
    buf_append(out, json->out.data, json->out.length);
    if (out->data[out->length - 1] != '\n')
        buf_putc(out, '\n');
    buf_free(&json->out);
}

void recording_write_header(Buf *out)
{
    JsonWriter json = {0};
    json_begin_object(&json, NULL);
    json_put_int(&json, "format", RECORDING_FORMAT);
    json_put_string(&json, "kind", RECORDING_KIND);
    json_end_object(&json);
    end_line(out, &json);
}

void recording_write_frame(Buf *out, const Snapshot *snapshot)
{
    JsonWriter json = {0};
    frame_write(&json, snapshot);
    end_line(out, &json);
}

/* Writes down what an operator would call a change. Offsets and ages always move, and are left out. */
static Level sum_up(const Snapshot *snapshot, bool silent, Buf *gist)
{
    static const Level levels[] = {LEVEL_GOOD, LEVEL_WARNING, LEVEL_CRITICAL, LEVEL_INFO};
    Arena arena = {0};
    Analysis analysis = analysis_of(&arena, snapshot);
    Counts counts = analysis.counts;
    buf_printf(gist, "%d %d %d %lld %lld %lld %lld", silent, snapshot->quorum.leader, snapshot->quorum.epoch,
               (long long)counts.partitions, (long long)counts.offline, (long long)counts.under_replicated,
               (long long)counts.under_min_isr);
    FOR_EACH (const Broker, broker, snapshot->brokers)
        buf_printf(gist, " %d:%d", broker->id, (int)broker->state);

    FOR_EACH (const Finding, finding, analysis.findings)
        buf_printf(gist, " %s:%d", finding->kind->id, (int)finding->severity);
    Level level = silent ? LEVEL_CRITICAL : levels[verdict_while_polling(&analysis)];
    arena_free(&arena);
    return level;
}

static void put_event(JsonWriter *json, const TimelineLine *line)
{
    json_begin_object(json, NULL);
    json_put_int(json, "at", line->at);
    json_put_string(json, "type", entry_type_name(line->type));
    json_put_string(json, "tone", level_name(line->level));
    json_put_string(json, "text", line->text);
    if (line->user)
        json_put_string(json, "user", line->user);
    if (line->plan)
        json_put_string(json, "plan", line->plan);
    json_end_object(json);
}

/* True if there were any. */
static bool put_new_events(Recorder *recorder, JsonWriter *json, const TimelineLines *timeline)
{
    uint64_t written = recorder->last_event;
    json_begin_array(json, "timeline");
    FOR_EACH (const TimelineLine, line, *timeline) {
        if (line->serial > written)
            put_event(json, line);
        recorder->last_event = MAX_OF(recorder->last_event, line->serial);
    }
    json_end_array(json);
    return recorder->last_event != written;
}

static void write_moment(Recorder *recorder, Buf *out, const Snapshot *snapshot, int64_t silent_since,
                         const char *silence, const TimelineLines *timeline)
{
    Buf gist = {0};
    JsonWriter json = {0};
    json_begin_object(&json, NULL);
    json_begin_object(&json, "moment");
    json_put_int(&json, "at", silent_since ? clock_wall() : snapshot->at);
    json_put_string(&json, "tone", level_name(sum_up(snapshot, silent_since != 0, &gist)));
    if (silent_since) {
        json_put_int(&json, "silent_since", silent_since);
        json_put_string(&json, "silence", silence);
    }
    if (put_new_events(recorder, &json, timeline) || !text_equal(gist.data, recorder->gist.data))
        json_put_bool(&json, "changed", true);
    json_end_object(&json);
    json_end_object(&json);
    end_line(out, &json);
    buf_free(&recorder->gist);
    recorder->gist = gist;
}

void recorder_add(Recorder *recorder, Buf *out, const Snapshot *snapshot, int64_t silent_since,
                  const char *silence, const TimelineLines *timeline)
{
    if (!recorder->frames)
        recording_write_header(out);
    write_moment(recorder, out, snapshot, silent_since, silence, timeline);

    Buf frame = {0}, patch = {0};
    recording_write_frame(&frame, snapshot);
    if (recorder->frames)
        patch_write(&patch, &recorder->frame, &frame);
    recorder->patched += patch.length;
    if (recorder->frames && recorder->patched < PATCHES_PER_WHOLE * frame.length) {
        buf_printf(out, "{\"changes\":%s}\n", patch.data);
    } else {
        buf_append(out, frame.data, frame.length);
        recorder->patched = 0;
    }
    buf_free(&patch);
    buf_free(&recorder->frame);
    recorder->frame = frame;
    recorder->frames++;
}

void recorder_free(Recorder *recorder)
{
    buf_free(&recorder->frame);
    buf_free(&recorder->gist);
}
