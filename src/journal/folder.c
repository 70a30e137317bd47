#include "journal/folder.h"

#include "base/file.h"
#include "journal/journal.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *folder_path(Arena *arena, const char *state_dir, const char *cluster_id)
{
    Buf path = {0};
    buf_printf(&path, "%s/", state_dir);
    for (const unsigned char *at = (const unsigned char *)cluster_id; *at; at++) {
        if (*at < 0x80 && (isalnum(*at) || *at == '-' || *at == '_'))
            buf_putc(&path, (char)*at);
        else
            buf_printf(&path, "%%%02X", *at);
    }
    return buf_finish(&path, arena);
}

static const char *decode_name(Arena *arena, const char *name)
{
    Buf id = {0};
    for (; *name; name++) {
        if (*name == '%' && isxdigit((unsigned char)name[1]) && isxdigit((unsigned char)name[2])) {
            buf_putc(&id, (char)strtol((char[]){name[1], name[2], '\0'}, NULL, 16));
            name += 2;
        } else {
            buf_putc(&id, *name);
        }
    }
    return buf_finish(&id, arena);
}

/* A new name is on disk only once the folder that holds it is. */
static void sync_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static bool make_folder(const char *state_dir, const char *folder, mode_t *mode, Error *error)
{
    struct stat state;
    if (!file_make_folders(state_dir, S_IRWXU, error))
        return false;
    if (stat(state_dir, &state) != 0)
        return FAIL(error, STATUS_FAILED, "cannot use %s: %s", state_dir, strerror(errno));

    *mode = S_IRWXU | (state.st_mode & S_IWGRP ? state.st_mode & (S_IRWXG | S_ISGID) : 0);
    if (mkdir(folder, *mode) != 0)
        return errno == EEXIST || FAIL(error, STATUS_FAILED, "cannot create %s: %s", folder, strerror(errno));
    chmod(folder, *mode); /* past the umask */
    sync_folder(state_dir);
    return true;
}

int folder_open_file(const char *state_dir, const char *folder, const char *path, int flags, Error *error)
{
    flags |= O_RDWR | O_CLOEXEC;
    int fd = open(path, flags);
    if (fd < 0 && errno == ENOENT) {
        mode_t mode;
        if (!make_folder(state_dir, folder, &mode, error))
            return -1;
        mode &= DEFFILEMODE;
        fd = open(path, flags | O_CREAT, mode);
        if (fd >= 0) {
            fchmod(fd, mode);
            sync_folder(folder);
        }
    }
    if (fd < 0)
        error_set(error, STATUS_FAILED, "cannot write %s: %s", path, strerror(errno));
    return fd;
}

typedef struct Found {
    const char *id;
    struct timespec written;
} Found;

static int newest_first(const void *a, const void *b)
{
    const Found *left = a, *right = b;
    int order = COMPARE(right->written.tv_sec, left->written.tv_sec);
    return order ? order : COMPARE(right->written.tv_nsec, left->written.tv_nsec);
}

StringList journal_clusters(Arena *arena, const char *state_dir)
{
    StringList ids = {0};
    DIR *folder = state_dir ? opendir(state_dir) : NULL;
    if (!folder)
        return ids;

    LIST(Found) found = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat file;
        const char *path = arena_printf(arena, "%s/%s/" JOURNAL_FILE, state_dir, entry->d_name);
        if (entry->d_name[0] != '.' && stat(path, &file) == 0)
            LIST_ADD(arena, found, (Found){decode_name(arena, entry->d_name), file.st_mtim});
    }
    closedir(folder);

    LIST_SORT(found, newest_first);
    FOR_EACH (const Found, cluster, found)
        LIST_ADD(arena, ids, cluster->id);
    return ids;
}
