#include "observe/saved.h"

#include "base/decode.h"
#include "base/embedded.h"
#include "base/text.h"
#include "observe/pasted/pasted.h"

#include <string.h>

#define LARGEST_FILE ((size_t)2000 * 1000 * 1000)

/* By its first line that is not blank. */
static bool is_recording(const Buf *bytes)
{
    const char *line = buf_text(bytes);
    line += strspn(line, " \t\r\n");
    static const char kind[] = "\"kmedic recording\"";
    return *line == '{' && memmem(line, strcspn(line, "\n"), kind, strlen(kind));
}

static bool read_bytes(const Settings *settings, const char *path, Buf *bytes, Error *error)
{
    if (!settings->tour)
        return decode_file(path, LARGEST_FILE, bytes, NULL, error);
    const EmbeddedFile *file = embedded_files;
    while (file->path && !text_equal(file->path, path))
        file++;
    if (!file->path)
        return FAIL(error, STATUS_BAD_INPUT, "this kmedic was built without %s", path);
    buf_append(bytes, file->data, file->size);
    return true;
}

static bool open_recording(const Settings *settings, Buf *bytes, const char *source, Saved *saved,
                           Error *error)
{
    if (settings->from.count > 1)
        return FAIL(error, STATUS_BAD_INPUT, "%s is a recording, which goes with no other --from", source);
    Recording *recording = recording_open(bytes, source, error);
    if (recording && recording_find(recording, settings->at, &saved->frame, error))
        saved->snapshot = recording_frame(recording, saved->frame, error);
    if (saved->snapshot)
        saved->recording = recording;
    else
        recording_close(recording);
    return saved->snapshot != NULL;
}

static bool take_file(const Settings *settings, const char *path, Paste *paste, Saved *saved, Error *error)
{
    const char *source = text_equal(path, "-") ? "standard input" : path;
    Buf bytes = {0};
    bool taken = read_bytes(settings, path, &bytes, error);
    if (taken && is_recording(&bytes))
        taken = open_recording(settings, &bytes, source, saved, error);
    else if (taken && settings->at)
        taken =
            FAIL(error, STATUS_BAD_INPUT, "--at chooses a frame of a recording, and %s is not one", source);
    else if (taken)
        taken = paste_add(paste, &bytes, source, error);
    buf_free(&bytes);
    return taken;
}

bool saved_open(const Settings *settings, Saved *saved, Error *error)
{
    *saved = (Saved){0};
    Paste *paste = paste_new();
    bool taken = true;
    for (size_t i = 0; taken && i < settings->from.count; i++)
        taken = take_file(settings, settings->from.items[i], paste, saved, error);
    if (taken && !saved->recording)
        saved->snapshot = paste_snapshot(paste, error);
    paste_free(paste);
    return saved->snapshot != NULL;
}

Snapshot *saved_read(const Settings *settings, Error *error)
{
    Saved saved;
    if (!saved_open(settings, &saved, error))
        return NULL;
    recording_close(saved.recording);
    return saved.snapshot;
}
