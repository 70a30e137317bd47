#include "journal/unanswered.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"
#include "journal/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNANSWERED_FILE "unanswered-requests"

enum {
    LEAST_SIZE = 4096, /* it is padded to this and rewritten in place, so that a full disk cannot stop that */
    LARGEST_SIZE = 1 << 20,
    LOCK_PATIENCE = 1000,
    FIELDS = 6,
};

typedef enum Opening {
    OPENED,
    UNWRITABLE,
    IN_USE, /* another file would not show what its user has sent */
} Opening;

static Opening lock(const UnansweredFile *file, Error *error)
{
    if (folder_lock_file(file->descriptor, LOCK_PATIENCE))
        return OPENED;
    bool held = errno == EWOULDBLOCK;
    error_set(error, STATUS_FAILED, "cannot lock %s: %s", file->path,
              held ? "another kmedic holds it" : strerror(errno));
    return held ? IN_USE : UNWRITABLE;
}

static void read_line(UnansweredFile *file, Arena *arena, char *line)
{
    int64_t field[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        if (!parse_int(strsep(&line, " "), -1, i ? INT64_MAX / 2 : INT32_MAX, &field[i]))
            return;
    LIST_ADD(arena, file->requests,
             (Unanswered){(int32_t)field[0], field[1], field[2], field[3], field[4] > 0, field[5] > 0});
}

static bool read_all(UnansweredFile *file, Arena *arena, Error *error)
{
    Buf text = {0};
    size_t size = (size_t)MIN_OF(MAX_OF(lseek(file->descriptor, 0, SEEK_END), 0), LARGEST_SIZE);
    ssize_t length = pread(file->descriptor, buf_reserve(&text, size), size, 0);
    if (length < 0) {
        error_set(error, STATUS_FAILED, "cannot read %s: %s", file->path, strerror(errno));
    } else {
        buf_commit(&text, file->size = (size_t)length);
        for (char *rest = text.data; rest;)
            read_line(file, arena, strsep(&rest, "\n"));
    }
    buf_free(&text);
    return length >= 0;
}

static bool write_all(UnansweredFile *file, Error *error)
{
    Buf text = {0};
    FOR_EACH (const Unanswered, request, file->requests)
        buf_printf(&text, "%d %" PRId64 " %" PRId64 " %" PRId64 " %d %d\n", request->broker, request->sent_at,
                   request->due, request->epochs, request->timed_out, request->seen_missing);
    while (text.length < MAX_OF(file->size, LEAST_SIZE))
        buf_putc(&text, ' ');
    file->size = text.length;
    bool written = (lseek(file->descriptor, 0, SEEK_SET) == 0 &&
                    file_write_all(file->descriptor, text.data, text.length)) ||
                   FAIL(error, STATUS_FAILED, "cannot write %s: %s", file->path, strerror(errno));
    buf_free(&text);
    return written;
}

/* Others may write to the temporary folder, so what is found there must be this user's alone. */
static const char *temporary_state_dir(Arena *arena, Error *error)
{
    const char *parent = getenv("TMPDIR");
    const char *path =
        arena_printf(arena, "%s/kmedic-%ld", text_is_blank(parent) ? "/tmp" : parent, (long)geteuid());
    struct stat found;
    if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || lstat(path, &found) != 0)
        error_set(error, STATUS_FAILED, "cannot create %s: %s", path, strerror(errno));
    else if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() || found.st_mode & (S_IWGRP | S_IWOTH))
        error_set(error, STATUS_FAILED, "%s is not a private folder of this user", path);
    else
        return path;
    return NULL;
}

static Opening open_in(UnansweredFile *file, Arena *arena, const char *state_dir, const char *cluster_id,
                       Error *error)
{
    if (!state_dir)
        return UNWRITABLE;
    const char *folder = folder_path(arena, state_dir, text_is_blank(cluster_id) ? "no-id" : cluster_id);
    *file = (UnansweredFile){.path = arena_printf(arena, "%s/" UNANSWERED_FILE, folder)};
    file->descriptor = folder_open_file(state_dir, folder, file->path, 0, error);
    if (file->descriptor < 0)
        return UNWRITABLE;
    Opening opening = lock(file, error);
    if (opening == OPENED &&
        (!read_all(file, arena, error) || (file->size < LEAST_SIZE && !write_all(file, error))))
        opening = UNWRITABLE;
    if (opening != OPENED)
        close(file->descriptor);
    return opening;
}

bool unanswered_open(UnansweredFile *file, Arena *arena, const char *state_dir, const char *cluster_id,
                     Error *error)
{
    Opening opening = open_in(file, arena, state_dir, cluster_id, error);
    if (opening == UNWRITABLE)
        opening = open_in(file, arena, temporary_state_dir(arena, error), cluster_id, error);
    return opening == OPENED;
}

bool unanswered_close(UnansweredFile *file, Error *error)
{
    bool written = write_all(file, error);
    flock(file->descriptor, LOCK_UN); /* a child that is being started may share the descriptor */
    close(file->descriptor);
    return written;
}
