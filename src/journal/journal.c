#include "journal/journal.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "journal/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_CHUNK = 64 << 10,
    LONGEST_LINE = 1 << 30, /* one holds a whole plan, which may be half as large */
    APPEND_PATIENCE = 2000, /* milliseconds */
};

struct Journal {
    Arena arena;
    const char *state_dir, *folder, *path, *lock_path;
    off_t read_to; /* the start of the first line not yet handed out */
    size_t damaged_lines;
    int lock_fd;
};

Journal *journal_open(const char *state_dir, const char *cluster_id)
{
    Arena arena = {0};
    Journal *journal = ARENA_NEW(&arena, Journal);
    journal->state_dir = arena_strdup(&arena, state_dir);
    journal->lock_fd = -1;
    if (state_dir && cluster_id && *cluster_id) {
        journal->folder = folder_path(&arena, state_dir, cluster_id);
        journal->path = arena_printf(&arena, "%s/" JOURNAL_FILE, journal->folder);
        journal->lock_path = arena_printf(&arena, "%s/locks", journal->folder);
    }
    journal->arena = arena;
    return journal;
}

void journal_close(Journal *journal)
{
    if (!journal)
        return;
    if (journal->lock_fd >= 0)
        close(journal->lock_fd);
    arena_free(&journal->arena);
}

const char *journal_folder(const Journal *journal)
{
    return journal->folder;
}

size_t journal_damaged_lines(const Journal *journal)
{
    return journal->damaged_lines;
}

static int open_for_writing(const Journal *journal, const char *path, int flags, Error *error)
{
    if (journal->folder)
        return folder_open_file(journal->state_dir, journal->folder, path, flags, error);
    error_set(error, STATUS_FAILED, "there is no journal: %s",
              journal->state_dir ? "the cluster's id is not known" : "name a folder for it with --state-dir");
    return -1;
}

/* Writing */

static void put_user(JsonWriter *json)
{
    /* Under sudo, the person matters more than the account. */
    const char *name = getenv("SUDO_USER");
    struct passwd account, *found = NULL;
    char scratch[4096];
    if (!name && getpwuid_r(getuid(), &account, scratch, sizeof scratch, &found) == 0 && found)
        name = found->pw_name;
    json_put_string(json, "user", name ? name : getenv("USER"));
}

void journal_begin(JsonWriter *json, EntryType type, const char *plan)
{
    *json = (JsonWriter){0};
    json_begin_object(json, NULL);
    json_put_int(json, "format", JOURNAL_FORMAT);
    json_put_int(json, "at", clock_wall());
    json_put_string(json, "type", entry_type_name(type));
    put_user(json);
    if (plan)
        json_put_string(json, "plan", plan);
}

/* Keeps lines whole where appends are not atomic, as on NFS. A suspended process that holds the lock must
 * not hold up an election, so the wait is bounded. */
static void take_turn(int fd)
{
    int64_t deadline = clock_monotonic() + APPEND_PATIENCE;
    while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && clock_monotonic() < deadline)
        clock_sleep(2);
}

static bool ends_mid_line(int fd)
{
    struct stat file;
    char last;
    return fstat(fd, &file) == 0 && file.st_size > 0 && pread(fd, &last, 1, file.st_size - 1) == 1 &&
           last != '\n';
}

static bool append_line(const Journal *journal, const Buf *line, Error *error)
{
    int fd = open_for_writing(journal, journal->path, O_APPEND, error);
    if (fd < 0)
        return false;
    take_turn(fd);
    bool written = (!ends_mid_line(fd) || file_write_all(fd, "\n", 1)) &&
                   file_write_all(fd, line->data, line->length) && fdatasync(fd) == 0;
    if (!written)
        error_set(error, STATUS_FAILED, "cannot write %s: %s", journal->path, strerror(errno));
    close(fd);
    return written;
}

bool journal_append(Journal *journal, JsonWriter *json, Error *error)
{
    json_end_object(json);
    buf_putc(&json->out, '\n');
    bool written = append_line(journal, &json->out, error);
    buf_free(&json->out);
    return written;
}

/* Reading */

typedef struct Visitor {
    void (*visit)(void *context, const Entry *entry);
    void *context;
} Visitor;

static EntryType type_named(const char *name)
{
    EntryType type = 0;
    while (type != ENTRY_UNKNOWN && !text_equal(entry_type_name(type), name))
        type++;
    return type;
}

static bool read_line(Journal *journal, const char *line, size_t length, Visitor visitor, Error *error)
{
    cJSON *fields = json_parse(line, length, journal->path, NULL);
    int64_t format = json_get_known(fields, "format");
    Entry entry = {
        .type = type_named(json_get_string(fields, "type")),
        .at = json_get_known(fields, "at"),
        .user = json_get_string(fields, "user"),
        .plan = json_get_string(fields, "plan"),
        .fields = fields,
    };
    if (format > JOURNAL_FORMAT)
        error_set(error, STATUS_FAILED, "%s is in format %lld, from a newer kmedic; this one reads format %d",
                  journal->path, (long long)format, JOURNAL_FORMAT);
    else if (format < 1 || entry.at == UNKNOWN)
        journal->damaged_lines += length > 0;
    else
        visitor.visit(visitor.context, &entry);
    cJSON_Delete(fields);
    return format <= JOURNAL_FORMAT;
}

/* Hands out the whole lines in `pending`, whose first `searched` bytes hold no line end, and keeps the rest.
 */
static bool read_lines(Journal *journal, Buf *pending, size_t searched, Visitor visitor, Error *error)
{
    char *line = pending->data, *limit = pending->data + pending->length;
    for (char *end = line + searched; (end = memchr(end, '\n', (size_t)(limit - end))); line = ++end) {
        if (!read_line(journal, line, (size_t)(end - line), visitor, error))
            return false;
        journal->read_to += end + 1 - line;
    }
    pending->length = (size_t)(limit - line);
    if (line != pending->data)
        memmove(pending->data, line, pending->length);
    return pending->length <= LONGEST_LINE ||
           FAIL(error, STATUS_FAILED, "%s has a line of more than %d MiB", journal->path, LONGEST_LINE >> 20);
}

bool journal_read(Journal *journal, void (*visit)(void *context, const Entry *entry), void *context,
                  Error *error)
{
    if (!journal->path)
        return true;
    int fd = open(journal->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ||
               FAIL(error, STATUS_FAILED, "cannot read %s: %s", journal->path, strerror(errno));

    Buf pending = {0};
    bool sound = true;
    for (ssize_t got = 1; sound && got > 0;) {
        size_t searched = pending.length;
        got = pread(fd, buf_reserve(&pending, READ_CHUNK), READ_CHUNK, journal->read_to + (off_t)searched);
        if (got < 0) {
            sound = FAIL(error, STATUS_FAILED, "cannot read %s: %s", journal->path, strerror(errno));
        } else {
            buf_commit(&pending, (size_t)got);
            sound = read_lines(journal, &pending, searched, (Visitor){visit, context}, error);
        }
    }
    buf_free(&pending);
    close(fd);
    return sound;
}

/* Locks. Each name is one byte of an empty file, so that plans leave no lock files behind. Locks on an open
 * file end with their process however it dies, and can be tested without being taken. */

static struct flock lock_range(const char *name)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = hash >> 1, .l_len = 1};
}

bool journal_lock(Journal *journal, const char *name, Error *error)
{
    if (journal->lock_fd < 0)
        journal->lock_fd = open_for_writing(journal, journal->lock_path, 0, error);
    if (journal->lock_fd < 0)
        return false;

    struct flock range = lock_range(name);
    if (fcntl(journal->lock_fd, F_OFD_SETLK, &range) == 0)
        return true;
    if (errno == EAGAIN || errno == EACCES)
        return FAIL(error, STATUS_REFUSED, "another kmedic holds the lock '%s'", name);
    return FAIL(error, STATUS_FAILED, "cannot lock %s: %s", journal->lock_path, strerror(errno));
}

Short run_lock_name(const char *plan_id)
{
    Short name;
    snprintf(name.text, sizeof name.text, "plan %s", plan_id);
    return name;
}

bool journal_is_locked(const Journal *journal, const char *name)
{
    int fd = journal->lock_path ? open(journal->lock_path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    struct flock range = lock_range(name);
    bool locked = fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
    close(fd);
    return locked;
}
