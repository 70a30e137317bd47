#include "sources/recording/recording.h"

#include "base/clock.h"
#include "base/format.h"
#include "base/lines.h"
#include "base/mem.h"
#include "base/parse.h"
#include "base/text.h"
#include "sources/recording/frame.h"
#include "sources/recording/patch.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_GAP 600 /* seconds for which a frame stands in for those that were not taken */

/* Where a line is. Its text is read again whenever it is needed. */
typedef struct Line {
    off_t offset;
    size_t number;
} Line;

typedef struct Frame {
    Moment moment;
    Line line;
    size_t whole;  /* the last frame that stands alone, which may be this one */
    size_t events; /* how much of the timeline it has */
} Frame;

struct Recording {
    Lines file;
    Arena arena;
    const char *source;
    LIST(Frame) frames;
    TimelineLines timeline;
    cJSON *tree; /* of frame `decoded`, or NULL */
    size_t decoded;
};

/* A pass over the lines that are not blank. */
typedef struct LineCursor {
    Line line;
    bool is_moment, is_patch;
    Line next;
    Error unreadable;
} LineCursor;

static size_t blanks_in(const char *text, size_t length)
{
    size_t blanks = 0;
    while (blanks < length && (text[blanks] == ' ' || text[blanks] == '\t' || text[blanks] == '\r'))
        blanks++;
    return blanks;
}

/* False at the end, and if the file cannot be read. */
static bool next_line(Recording *recording, LineCursor *cursor)
{
    FileLine read;
    while (lines_read(&recording->file, cursor->next.offset, &read, STATUS_BAD_INPUT, &cursor->unreadable) &&
           read.text) {
        Line line = cursor->next;
        cursor->next = (Line){read.next, line.number + 1};
        size_t blanks = blanks_in(read.text, read.length);
        if (blanks == read.length)
            continue;
        cursor->line = line;
        cursor->is_moment = text_starts_with(read.text + blanks, "{\"moment\":");
        cursor->is_patch = text_starts_with(read.text + blanks, "{\"changes\":");
        return true;
    }
    return false;
}

static bool flawed(const Recording *recording, Line line, const char *what, Error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s:%zu: %s", recording->source, line.number, what);
}

static cJSON *parse_line(Recording *recording, Line line, Error *error)
{
    FileLine read;
    if (!lines_read(&recording->file, line.offset, &read, STATUS_BAD_INPUT, error))
        return NULL;
    if (!read.text) {
        flawed(recording, line, "the file has become shorter", error);
        return NULL;
    }
    const char *end, *limit;
    cJSON *json = json_parse_start(read.text, read.length, &end, &limit);
    size_t rest = read.length - (size_t)(end - read.text);
    if (json && blanks_in(end, rest) == rest)
        return json;
    cJSON_Delete(json);
    flawed(recording, line, limit ? limit : "not valid JSON", error);
    return NULL;
}

static bool check_header(Recording *recording, Line line, Error *error)
{
    cJSON *header = parse_line(recording, line, NULL);
    bool ours = text_equal(json_get_string(header, "kind"), RECORDING_KIND);
    int64_t format = json_get_known(header, "format");
    cJSON_Delete(header);
    if (!ours || format < RECORDING_FORMAT)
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
                         .type = entry_type_named(json_get_string(json, "type")),
                         .level = level_named(json_get_string(json, "tone")),
                         .text = copy_text(recording, json, "text"),
                         .user = copy_text(recording, json, "user"),
                         .plan = copy_text(recording, json, "plan"),
                         .saved = true};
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
                       .level = level_named(json_get_string(fields, "tone")),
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

static bool add_frame(Recording *recording, Line line, bool is_patch, Moment moment, Error *error)
{
    size_t index = recording->frames.count;
    if (is_patch && index == 0)
        return flawed(recording, line, "there are changes, and no whole frame before them", error);
    if (moment.at == UNKNOWN)
        return flawed(recording, line, "there is no moment before this frame", error);
    size_t whole = is_patch ? recording->frames.items[index - 1].whole : index;
    LIST_ADD(&recording->arena, recording->frames, (Frame){moment, line, whole, recording->timeline.count});
    return true;
}

/* `moment` is the one that waits for its frame; its time is UNKNOWN if none does. */
static bool take_line(Recording *recording, const LineCursor *cursor, Moment *moment, Error *error)
{
    if (!cursor->is_moment) {
        bool added = add_frame(recording, cursor->line, cursor->is_patch, *moment, error);
        *moment = (Moment){.at = UNKNOWN};
        return added;
    }
    /* The changes that follow would be laid on the wrong frame. */
    if (moment->at != UNKNOWN)
        return flawed(recording, cursor->line, "the frame before this moment is missing", error);
    return read_moment(recording, cursor->line, moment, error);
}

/* A newline does not show that the last line is whole, since editors and shells add one. */
static bool is_torn(Recording *recording, Line line)
{
    FileLine read;
    return lines_read(&recording->file, line.offset, &read, STATUS_BAD_INPUT, NULL) && read.text &&
           json_is_cut_short(read.text, read.length);
}

static bool find_frames(Recording *recording, off_t start, Error *error)
{
    LineCursor cursor = {.next = {start, 1}};
    bool any = next_line(recording, &cursor), sound = true;
    if (any && !check_header(recording, cursor.line, error))
        return false;

    Error flaw;
    size_t frames_before = 0; /* the last line that was taken */
    for (Moment moment = {.at = UNKNOWN}; sound && any && next_line(recording, &cursor);) {
        frames_before = recording->frames.count;
        sound = take_line(recording, &cursor, &moment, &flaw);
    }
    bool at_end = sound || !next_line(recording, &cursor);
    if (cursor.unreadable.status)
        return FAIL(error, STATUS_BAD_INPUT, "%s", cursor.unreadable.message);
    if (at_end && frames_before > 0 && is_torn(recording, cursor.line))
        recording->frames.count = frames_before;
    else if (!sound)
        return FAIL(error, STATUS_BAD_INPUT, "%s", flaw.message);
    return recording->frames.count || FAIL(error, STATUS_BAD_INPUT, "%s: %s", recording->source,
                                           any ? "the recording has no frame" : "it is empty");
}

static Recording *open_lines(Lines file, off_t start, Error *error)
{
    Recording *recording = xcalloc(1, sizeof *recording);
    recording->file = file;
    recording->file.name = recording->source = arena_strdup(&recording->arena, file.name);
    if (find_frames(recording, start, error))
        return recording;
    recording_close(recording);
    return NULL;
}

Recording *recording_open_file(int fd, off_t start, const char *source, Error *error)
{
    return open_lines((Lines){fd, .name = source}, start, error);
}

Recording *recording_open(Buf *text, const char *source, Error *error)
{
    Lines file = {-1, source, .window = *text};
    *text = (Buf){0};
    return open_lines(file, 0, error);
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
    lines_close(&recording->file);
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
