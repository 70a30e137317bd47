#include "base/file.h"

#include "base/format.h"
#include "base/mem.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_CHUNK = 64 << 10,
};

static bool too_large(const char *path, size_t limit, Error *error)
{
    return FAIL(error, STATUS_BAD_INPUT, "%s is larger than the limit of %s", path,
                fmt_bytes((int64_t)limit).text);
}

static bool read_to_end(int fd, const char *path, size_t limit, Buf *out, Error *error)
{
    struct stat file;
    if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && (uint64_t)file.st_size > limit)
        return too_large(path, limit, error);
    for (size_t total = 0; total <= limit;) {
        ssize_t got = read(fd, buf_reserve(out, READ_CHUNK), READ_CHUNK);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
        if (got == 0)
            return true;
        buf_commit(out, (size_t)got);
        total += (size_t)got;
    }
    return too_large(path, limit, error);
}

bool file_read(const char *path, size_t limit, Buf *out, Error *error)
{
    if (strcmp(path, "-") == 0)
        return read_to_end(STDIN_FILENO, "standard input", limit, out, error);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    bool read_whole = read_to_end(fd, path, limit, out, error);
    close(fd);
    return read_whole;
}

bool file_write_all(int fd, const void *bytes, size_t length)
{
    for (const char *at = bytes; length > 0;) {
        ssize_t written = write(fd, at, length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        at += written;
        length -= (size_t)written;
    }
    return true;
}

/* Returns 0 or an errno value. */
static int write_file(const char *path, int flags, const void *bytes, size_t length)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (fd < 0)
        return errno;
    /* EINVAL only says that this kind of file cannot be synced. */
    bool written = file_write_all(fd, bytes, length) && (fsync(fd) == 0 || errno == EINVAL);
    int cause = written ? 0 : errno;
    close(fd);
    return cause;
}

static int write_and_rename(const char *path, const void *bytes, size_t length)
{
    Buf draft = {0};
    buf_printf(&draft, "%s.%ld.tmp", path, (long)getpid());
    int cause = write_file(draft.data, O_CREAT | O_EXCL, bytes, length);
    if (!cause && rename(draft.data, path) != 0)
        cause = errno;
    if (cause)
        unlink(draft.data);
    buf_free(&draft);
    return cause;
}

bool file_replace(const char *path, const void *bytes, size_t length, Error *error)
{
    /* Renaming would replace a link, such as /dev/stdout, instead of what it leads to. */
    struct stat existing;
    bool in_place = lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode);
    int cause =
        in_place ? write_file(path, O_CREAT | O_TRUNC, bytes, length) : write_and_rename(path, bytes, length);
    return !cause || FAIL(error, STATUS_FAILED, "cannot write %s: %s", path, strerror(cause));
}

bool file_make_folders(const char *path, unsigned mode, Error *error)
{
    char *partial = xstrdup(path);
    bool made = true;
    for (size_t end = 1; made && path[end - 1]; end++) {
        if (path[end] && path[end] != '/')
            continue;
        partial[end] = '\0';
        if (mkdir(partial, mode) != 0 && errno != EEXIST)
            made = FAIL(error, STATUS_FAILED, "cannot create %s: %s", partial, strerror(errno));
        partial[end] = path[end];
    }
    free(partial);
    return made;
}

size_t file_bom_length(const char *text)
{
    return text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
}
