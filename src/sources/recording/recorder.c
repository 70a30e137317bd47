#include "sources/recording/recorder.h"

#include "base/clock.h"
#include "base/text.h"
#include "findings/findings.h"
#include "sources/recording/frame.h"
#include "sources/recording/patch.h"

/* A whole frame follows this many times its size in changes, which bounds the cost of going to any frame. */
#define PATCHES_PER_WHOLE 4

/* Writes down what an operator would call a change. Offsets and ages always move, and are left out. */
static Level sum_up(const Snapshot *snapshot, bool silent, Buf *summary)
{
    static const Level levels[] = {LEVEL_GOOD, LEVEL_WARNING, LEVEL_CRITICAL, LEVEL_INFO};
    Arena arena = {0};
    Analysis analysis = analysis_of(&arena, snapshot);
    Counts counts = analysis.counts;
    buf_printf(summary, "%d %d %d %lld %lld %lld %lld", silent, snapshot->quorum.leader,
               snapshot->quorum.epoch, (long long)counts.partitions, (long long)counts.offline,
               (long long)counts.under_replicated, (long long)counts.under_min_isr);
    FOR_EACH (const Broker, broker, snapshot->brokers)
        buf_printf(summary, " %d:%d", broker->id, (int)broker->state);

    FOR_EACH (const Finding, finding, analysis.findings)
        buf_printf(summary, " %s:%d", finding->kind->id, (int)finding->severity);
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
    Buf summary = {0};
    JsonWriter json = {0};
    json_begin_object(&json, NULL);
    json_begin_object(&json, "moment");
    json_put_int(&json, "at", silent_since ? clock_wall() : snapshot->at);
    json_put_string(&json, "tone", level_name(sum_up(snapshot, silent_since != 0, &summary)));
    if (silent_since) {
        json_put_int(&json, "silent_since", silent_since);
        json_put_string(&json, "silence", silence);
    }
    if (put_new_events(recorder, &json, timeline) || !text_equal(summary.data, recorder->summary.data))
        json_put_bool(&json, "changed", true);
    json_end_object(&json);
    json_end_object(&json);
    buf_printf(out, "%s\n", json.out.data);
    buf_free(&json.out);
    buf_free(&recorder->summary);
    recorder->summary = summary;
}

void recorder_add(Recorder *recorder, Buf *out, const Snapshot *snapshot, int64_t silent_since,
                  const char *silence, const TimelineLines *timeline)
{
    if (!recorder->frames)
        buf_printf(out, "{\"format\":%d,\"kind\":\"" RECORDING_KIND "\"}\n", RECORDING_FORMAT);
    write_moment(recorder, out, snapshot, silent_since, silence, timeline);

    JsonWriter json = {0};
    frame_write(&json, snapshot);
    buf_putc(&json.out, '\n');
    Buf frame = json.out, patch = {0};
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
    buf_free(&recorder->summary);
}
