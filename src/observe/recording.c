#include "observe/recording.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/mem.h"
#include "base/parse.h"
#include "base/text.h"
#include "observe/frame.h"
#include "observe/patch.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_GAP 600 /* seconds for which a frame stands in for those that were not taken */

typedef struct Line {
    const char *text;
    size_t length, number;
} Line;

typedef struct Frame {
    Moment moment;
    Line line;
    size_t whole;  /* the last frame that stands alone, which may be this one */
    size_t events; /* how much of the timeline it has */
} Frame;

struct Recording {
    Buf text;
    Arena arena;
    const char *source;
    LIST(Frame) frames;
    TimelineLines timeline;
    cJSON *tree; /* of frame `decoded`, or NULL */
    size_t decoded;
};

/* Steps to the next line that is not blank. */
static bool next_line(const char **at, const char *end, Line *line)
{
    while (*at < end) {
        const char *newline = memchr(*at, '\n', (size_t)(end - *at));
        *line = (Line){*at, (size_t)((newline ? newline : end) - *at), line->number + 1};
        *at = newline ? newline + 1 : end;
        for (size_t i = 0; i < line->length; i++)
            if (line->text[i] != ' ' && line->text[i] != '\t' && line->text[i] != '\r')
                return true;
    }
    return false;
}

static bool flawed(const Recording *recording, Line line, const char *what, Error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s:%zu: %s", recording->source, line.number, what);
}

static cJSON *parse_line(const Recording *recording, Line line, Error *error)
{
    const char *end, *limit;
    cJSON *json = json_parse_start(line.text, line.length, &end, &limit);
    if (json && !next_line(&end, line.text + line.length, &(Line){0}))
        return json;
    cJSON_Delete(json);
    flawed(recording, line, limit ? limit : "not valid JSON", error);
    return NULL;
}

static bool check_header(const Recording *recording, Line line, Error *error)
{
    cJSON *header = parse_line(recording, line, NULL);
    bool ours = text_equal(json_get_string(header, "kind"), RECORDING_KIND);
    int64_t format = json_get_known(header, "format");
    cJSON_Delete(header);
    if (!ours || format < 1)
        return flawed(recording, line, "this is not a recording made by `kmedic record`", error);
    if (format > RECORDING_FORMAT)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s:%zu: a newer kmedic made this recording, in format %lld; this one reads format %d",
                    recording->source, line.number, (long long)format, RECORDING_FORMAT);
    return true;
}

static const char *copy_text(Recording *recording, const cJSON *object, const char *key)
{
    return arena_strdup(&recording->arena, json_get_string(object, key));
}

static bool read_event(Recording *recording, const cJSON *json)
{
    TimelineLine line = {.at = json_get_known(json, "at"),
                         .tone = tone_named(json_get_string(json, "tone")),
                         .text = copy_text(recording, json, "text"),
                         .user = copy_text(recording, json, "user"),
                         .plan = copy_text(recording, json, "plan"),
                         .saved = true};
    while (line.type < ENTRY_UNKNOWN &&
           !text_equal(json_get_string(json, "type"), entry_type_name(line.type)))
        line.type++;
    LIST_ADD(&recording->arena, recording->timeline, line);
    return line.text && line.at != UNKNOWN;
}

static bool read_moment(Recording *recording, Line line, Moment *moment, Error *error)
{
    cJSON *json = parse_line(recording, line, error);
    if (!json)
        return false;
    const cJSON *fields = json_get(json, "moment"), *event;
    *moment = (Moment){.at = json_get_known(fields, "at"),
                       .tone = tone_named(json_get_string(fields, "tone")),
                       .changed = json_get_bool(fields, "changed"),
                       .silent_since = MAX_OF(json_get_known(fields, "silent_since"), 0),
                       .silence = copy_text(recording, fields, "silence"),
                       .mark = copy_text(recording, fields, "mark")};
    bool whole = moment->at != UNKNOWN && !moment->silent_since == !moment->silence;
    cJSON_ArrayForEach (event, json_get(fields, "timeline")) {
        whole &= read_event(recording, event);
    }
    cJSON_Delete(json);
    return whole || flawed(recording, line, "a moment lacks a time or a text", error);
}

/* A frame with no moment before it is decoded, to learn its time. */
static bool add_frame(Recording *recording, Line line, Moment moment, Error *error)
{
    size_t index = recording->frames.count;
    bool is_patch = text_starts_with(line.text, "{\"changes\":");
    if (is_patch && index == 0)
        return flawed(recording, line, "there are changes, and no whole frame before them", error);
    if (is_patch && moment.at == UNKNOWN)
        return flawed(recording, line, "there are changes, and no moment before them", error);
    Frame frame = {moment, line, is_patch ? recording->frames.items[index - 1].whole : index,
                   recording->timeline.count};
    LIST_ADD(&recording->arena, recording->frames, frame);
    if (moment.at != UNKNOWN)
        return true;
    Snapshot *snapshot = recording_frame(recording, index, error);
    if (!snapshot)
        return false;
    recording->frames.items[index].moment = (Moment){.at = snapshot->at, .changed = true};
    snapshot_release(snapshot);
    return true;
}

/* A newline does not show that the last line is whole, since editors and shells add one. */
static bool is_torn(const Recording *recording, Line line, const char *rest, const char *end)
{
    if (!recording->frames.count || next_line(&rest, end, &(Line){0}))
        return false;
    cJSON *json = parse_line(recording, line, NULL);
    bool torn = !json;
    cJSON_Delete(json);
    return torn;
}

static bool find_frames(Recording *recording, Error *error)
{
    const char *at = buf_text(&recording->text), *end = at + recording->text.length;
    Line line = {0};
    if (!next_line(&at, end, &line))
        return FAIL(error, STATUS_BAD_INPUT, "%s: it is empty", recording->source);
    if (!check_header(recording, line, error))
        return false;
    for (Moment moment = {.at = UNKNOWN}; next_line(&at, end, &line) && !is_torn(recording, line, at, end);) {
        if (!text_starts_with(line.text, "{\"moment\":")) {
            if (!add_frame(recording, line, moment, error))
                return false;
            moment = (Moment){.at = UNKNOWN};
        } else if (moment.at != UNKNOWN) {
            /* The changes that follow would be laid on the wrong frame. */
            return flawed(recording, line, "the frame before this moment is missing", error);
        } else if (!read_moment(recording, line, &moment, error)) {
            return false;
        }
    }
    return recording->frames.count ||
           FAIL(error, STATUS_BAD_INPUT, "%s: the recording has no frame", recording->source);
}

Recording *recording_open(Buf *text, const char *source, Error *error)
{
    Recording *recording = xcalloc(1, sizeof *recording);
    recording->text = *text;
    *text = (Buf){0};
    recording->source = arena_strdup(&recording->arena, source);
    if (find_frames(recording, error))
        return recording;
    recording_close(recording);
    return NULL;
}

static void drop_tree(Recording *recording)
{
    cJSON_Delete(recording->tree);
    recording->tree = NULL;
}

void recording_close(Recording *recording)
{
    if (!recording)
        return;
    drop_tree(recording);
    buf_free(&recording->text);
    arena_free(&recording->arena);
    free(recording);
}

size_t recording_length(const Recording *recording)
{
    return recording->frames.count;
}

const Moment *recording_moment(const Recording *recording, size_t frame)
{
    return &recording->frames.items[frame].moment;
}

TimelineLines recording_timeline(const Recording *recording, size_t frame)
{
    return (TimelineLines){.items = recording->timeline.items,
                           .count = recording->frames.items[frame].events};
}

static bool patch_tree(Recording *recording, Line line, Error *error)
{
    cJSON *json = parse_line(recording, line, error);
    bool patched = json && (patch_apply(recording->tree, json->child) ||
                            flawed(recording, line, "these changes do not fit the frame before", error));
    cJSON_Delete(json);
    return patched;
}

static bool decode(Recording *recording, size_t index, Error *error)
{
    const Frame *frames = recording->frames.items;
    if (!recording->tree || recording->decoded > index || recording->decoded < frames[index].whole) {
        drop_tree(recording);
        recording->decoded = frames[index].whole;
        recording->tree = parse_line(recording, frames[recording->decoded].line, error);
    }
    while (recording->tree && recording->decoded < index)
        if (!patch_tree(recording, frames[++recording->decoded].line, error))
            drop_tree(recording);
    return recording->tree != NULL;
}

Snapshot *recording_frame(Recording *recording, size_t frame, Error *error)
{
    if (!decode(recording, frame, error))
        return NULL;
    Error flaw;
    Snapshot *snapshot = frame_read(recording->tree, &flaw);
    const char *silence = recording_moment(recording, frame)->silence;
    if (!snapshot)
        flawed(recording, recording->frames.items[frame].line, flaw.message, error);
    else if (silence)
        snapshot->parts[PART_PARTITIONS].error = arena_strdup(&snapshot->arena, silence);
    return snapshot;
}

/* Whether `when` is this time, to the second or to the minute. */
static bool names_time(const char *when, const char *time)
{
    return strchr(when, ':') && text_starts_with(time, when) && strchr(":Z", time[strlen(when)]);
}

/* A second may have no frame of its own, and then the one before it was on screen. */
static bool was_shown_at(const Recording *recording, size_t frame, const char *when)
{
    int64_t second = recording_moment(recording, frame)->at / 1000, end = second + 1;
    if (frame + 1 < recording->frames.count)
        end = MIN_OF(recording_moment(recording, frame + 1)->at / 1000, second + LONGEST_GAP);
    do {
        if (names_time(when, fmt_time(SECONDS(second)).text) ||
            names_time(when, fmt_timestamp(SECONDS(second)).text))
            return true;
    } while (++second < end);
    return false;
}

bool recording_find(const Recording *recording, const char *when, size_t *frame, Error *error)
{
    size_t count = recording->frames.count;
    int64_t number = (int64_t)count;
    if (!when || parse_int(when, 1, number, &number)) {
        *frame = (size_t)number - 1;
        return true;
    }
    for (*frame = 0; *frame < count; ++*frame)
        if (text_equal(recording_moment(recording, *frame)->mark, when))
            return true;
    for (*frame = 0; *frame < count; ++*frame)
        if (was_shown_at(recording, *frame, when))
            return true;
    return FAIL(error, STATUS_BAD_INPUT, "--at: '%s' is not in %s, which has frames 1 to %zu, from %s to %s",
                when, recording->source, count, fmt_time(recording_moment(recording, 0)->at).text,
                fmt_time(recording_moment(recording, count - 1)->at).text);
}

Snapshot *recording_parse(const char *text, size_t length, const char *source, Error *error)
{
    Buf copy = {0};
    buf_append(&copy, text, length);
    Recording *recording = recording_open(&copy, source, error);
    Snapshot *snapshot = recording ? recording_frame(recording, recording->frames.count - 1, error) : NULL;
    recording_close(recording);
    return snapshot;
}
