#include "observe/recording.h"

#include "base/file.h"
#include "base/text.h"
#include "observe/frame.h"

#include <string.h>

#define KIND "kmedic recording"
#define LARGEST_FILE ((size_t)2000 * 1000 * 1000)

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
    json_put_string(&json, "kind", KIND);
    json_end_object(&json);
    end_line(out, &json);
}

void recording_write_frame(Buf *out, const Snapshot *snapshot)
{
    JsonWriter json = {0};
    frame_write(&json, snapshot);
    end_line(out, &json);
}

typedef struct Line {
    const char *text;
    size_t length, number;
    bool ended; /* by a newline */
} Line;

/* Steps to the next line that is not blank. */
static bool next_line(const char **at, const char *end, Line *line)
{
    while (*at < end) {
        const char *newline = memchr(*at, '\n', (size_t)(end - *at));
        *line = (Line){*at, (size_t)((newline ? newline : end) - *at), line->number + 1, newline != NULL};
        *at = newline ? newline + 1 : end;
        for (size_t i = 0; i < line->length; i++)
            if (line->text[i] != ' ' && line->text[i] != '\t' && line->text[i] != '\r')
                return true;
    }
    return false;
}

static bool check_header(Line line, const char *source, Error *error)
{
    cJSON *header = json_parse(line.text, line.length, source, NULL);
    bool ours = text_equal(json_get_string(header, "kind"), KIND);
    int64_t format = json_get_known(header, "format");
    cJSON_Delete(header);
    if (!ours || format < 1)
        return FAIL(error, STATUS_BAD_INPUT, "%s:%zu: this is not a recording made by `kmedic record`",
                    source, line.number);
    if (format > RECORDING_FORMAT)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s:%zu: a newer kmedic made this recording, in format %lld; this one reads format %d",
                    source, line.number, (long long)format, RECORDING_FORMAT);
    return true;
}

/* Replaces `last` with the line's frame. */
static bool read_frame(Line line, const char *source, Snapshot **last, Error *error)
{
    cJSON *json = json_parse(line.text, line.length, source, NULL);
    if (!json && !line.ended && *last)
        return true;
    Error flaw = {.message = "not valid JSON"};
    snapshot_release(*last);
    *last = json ? frame_read(json, &flaw) : NULL;
    cJSON_Delete(json);
    return *last || FAIL(error, STATUS_BAD_INPUT, "%s:%zu: %s", source, line.number, flaw.message);
}

Snapshot *recording_parse(const char *text, size_t length, const char *source, Error *error)
{
    const char *at = text, *end = text + length;
    Line line = {0};
    if (!next_line(&at, end, &line)) {
        error_set(error, STATUS_BAD_INPUT, "%s: it is empty", source);
        return NULL;
    }
    if (!check_header(line, source, error))
        return NULL;
    Snapshot *last = NULL;
    while (next_line(&at, end, &line))
        if (!read_frame(line, source, &last, error))
            return NULL;
    if (!last)
        error_set(error, STATUS_BAD_INPUT, "%s: the recording has no frame", source);
    return last;
}

Snapshot *recording_read(const char *path, Error *error)
{
    Buf text = {0};
    Snapshot *snapshot = NULL;
    if (file_read(path, LARGEST_FILE, &text, error))
        snapshot = recording_parse(buf_text(&text), text.length,
                                   text_equal(path, "-") ? "standard input" : path, error);
    buf_free(&text);
    return snapshot;
}
