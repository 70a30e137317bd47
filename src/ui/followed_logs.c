#include "ui/followed_logs.h"

#include "base/text.h"
#include "runbook/logged.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Announced {
    const Cause *cause;
    int32_t follower, leader;
    bool stopped;
} Announced;

bool followed_logs_open(FollowedLogs *followed, const StringList *paths, Error *error)
{
    *followed = (FollowedLogs){0};
    if (paths->count == 0)
        return true;
    FOR_EACH (const char *const, path, *paths)
        LIST_ADD(&followed->arena, followed->paths, arena_strdup(&followed->arena, *path));
    followed->watcher = log_watcher_start(paths, error);
    return followed->watcher != NULL;
}

void followed_logs_close(FollowedLogs *followed)
{
    log_watcher_stop(followed->watcher);
    log_digest_release(followed->digest);
    arena_free(&followed->arena);
}

/* No shell has seen this path. */
static const char *with_home(Arena *arena, const char *path)
{
    const char *home = getenv("HOME");
    return home && text_starts_with(path, "~/") ? arena_printf(arena, "%s%s", home, path + 1)
                                                : arena_strdup(arena, path);
}

bool followed_logs_add(FollowedLogs *followed, const char *path, Error *error)
{
    if (text_is_blank(path))
        return FAIL(error, STATUS_BAD_INPUT, "give the path of a log");
    path = with_home(&followed->arena, path);
    if (strings_contain(&followed->paths, path))
        return FAIL(error, STATUS_BAD_INPUT, "%s is followed already", path);
    if (access(path, R_OK) != 0)
        return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));

    /* One watcher reads them all again, since a cause is ranked against those of the other files. */
    LIST_ADD(&followed->arena, followed->paths, path);
    LogWatcher *watcher = log_watcher_start(&followed->paths, error);
    if (!watcher) {
        followed->paths.count--;
        return false;
    }
    log_watcher_stop(followed->watcher);
    followed->watcher = watcher;
    return true;
}

static bool is_news(FollowedLogs *followed, const LogFinding *finding)
{
    FOR_EACH (Announced, announced, followed->announced)
        if (announced->cause == finding->cause && announced->follower == finding->follower &&
            announced->leader == finding->leader) {
            bool changed = announced->stopped != finding->stopped;
            announced->stopped = finding->stopped;
            return changed;
        }
    LIST_ADD(&followed->arena, followed->announced,
             (Announced){finding->cause, finding->follower, finding->leader, finding->stopped});
    return true;
}

static bool is_reading(const LogDigest *digest)
{
    FOR_EACH (const LogFile, file, digest->files)
        if (file->state == LOG_READING)
            return true;
    return false;
}

bool followed_logs_refresh(FollowedLogs *followed, Timeline *timeline, int64_t now)
{
    const LogDigest *digest = followed->watcher ? log_watcher_take(followed->watcher) : NULL;
    if (!digest || digest == followed->digest) {
        log_digest_release(digest);
        return false;
    }
    log_digest_release(followed->digest);
    followed->digest = digest;

    /* Half-way through a file, what goes on and what has stopped is history, not news. */
    Arena scratch = {0};
    for (size_t i = is_reading(digest) ? 0 : digest->findings.count; i > 0; i--) {
        const LogFinding *finding = &digest->findings.items[i - 1];
        if (is_news(followed, finding))
            timeline_show(timeline, now, finding->stopped ? LEVEL_INFO : LEVEL_WARNING,
                          logged_summary(&scratch, finding));
    }
    arena_free(&scratch);
    return true;
}

const char *followed_logs_problem(const FollowedLogs *followed, Arena *arena)
{
    const StringList *gaps = followed->digest ? &followed->digest->gaps : NULL;
    if (!gaps || gaps->count == 0)
        return followed->watcher && (!gaps || is_reading(followed->digest)) ? "The logs are still being read."
                                                                            : NULL;
    return arena_printf(arena, "Log: %s%s", gaps->items[0],
                        gaps->count > 1 ? arena_printf(arena, " (and %zu more)", gaps->count - 1) : "");
}
