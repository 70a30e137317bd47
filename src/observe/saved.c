#include "observe/saved.h"

#include "base/file.h"
#include "base/text.h"
#include "observe/pasted/pasted.h"
#include "observe/recording.h"

#include <string.h>

#define LARGEST_FILE ((size_t)2000 * 1000 * 1000)

/* By its first line that is not blank. */
static bool is_recording(const Buf *bytes)
{
    const char *line = buf_text(bytes) + file_bom_length(buf_text(bytes));
    line += strspn(line, " \t\r\n");
    static const char kind[] = "\"kmedic recording\"";
    return *line == '{' && memmem(line, strcspn(line, "\n"), kind, strlen(kind));
}

Snapshot *saved_read(const StringList *paths, Error *error)
{
    Paste *paste = paste_new();
    Snapshot *snapshot = NULL;
    bool pasted = true;
    for (size_t i = 0; pasted && i < paths->count; i++) {
        const char *source = text_equal(paths->items[i], "-") ? "standard input" : paths->items[i];
        Buf bytes = {0};
        if (!file_read(paths->items[i], LARGEST_FILE, &bytes, error)) {
            pasted = false;
        } else if (!is_recording(&bytes)) {
            pasted = paste_add(paste, &bytes, source, error);
        } else if (paths->count > 1) {
            pasted =
                FAIL(error, STATUS_BAD_INPUT, "%s is a recording, which goes with no other --from", source);
        } else {
            snapshot = recording_parse(bytes.data, bytes.length, source, error);
            pasted = false;
        }
        buf_free(&bytes);
    }
    if (pasted)
        snapshot = paste_snapshot(paste);
    paste_free(paste);
    return snapshot;
}
