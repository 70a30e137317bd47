#include "ui/followed_logs.h"

#include "base/text.h"
#include "runbook/logged.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Told {
    const Cause *cause;
    int32_t follower, leader;
    bool stopped;
} Told;

bool logbook_open(Logbook *logbook, const StringList *paths, Error *error)
{
    *logbook = (Logbook){0};
    if (paths->count == 0)
        return true;
    FOR_EACH (const char *const, path, *paths)
        LIST_ADD(&logbook->arena, logbook->paths, arena_strdup(&logbook->arena, *path));
    logbook->watcher = log_watcher_start(paths, error);
    return logbook->watcher != NULL;
}

void logbook_close(Logbook *logbook)
{
    log_watcher_stop(logbook->watcher);
    log_digest_release(logbook->digest);
    arena_free(&logbook->arena);
}

/* No shell has seen this path. */
static const char *with_home(Arena *arena, const char *path)
{
    const char *home = getenv("HOME");
    return home && text_starts_with(path, "~/") ? arena_printf(arena, "%s%s", home, path + 1)
                                                : arena_strdup(arena, path);
}

bool logbook_add(Logbook *logbook, const char *path, Error *error)
{
    if (text_is_blank(path))
        return FAIL(error, STATUS_BAD_INPUT, "give the path of a log");
    path = with_home(&logbook->arena, path);
    if (strings_contain(&logbook->paths, path))
        return FAIL(error, STATUS_BAD_INPUT, "%s is followed already", path);
    if (access(path, R_OK) != 0)
        return FAIL(error, STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));

    /* One watcher reads them all again, since a cause is ranked against those of the other files. */
    LIST_ADD(&logbook->arena, logbook->paths, path);
    LogWatcher *watcher = log_watcher_start(&logbook->paths, error);
    if (!watcher) {
        logbook->paths.count--;
        return false;
    }
    log_watcher_stop(logbook->watcher);
    logbook->watcher = watcher;
    return true;
}

static const char *summary_of(Arena *arena, const LogFinding *finding)
{
    return arena_printf(arena, "Log: %s (%s)", log_finding_summary(finding).text,
                        logged_extent(arena, finding));
}

static bool is_news(Logbook *logbook, const LogFinding *finding)
{
    FOR_EACH (Told, told, logbook->told)
        if (told->cause == finding->cause && told->follower == finding->follower &&
            told->leader == finding->leader) {
            bool changed = told->stopped != finding->stopped;
            told->stopped = finding->stopped;
            return changed;
        }
    LIST_ADD(&logbook->arena, logbook->told,
             (Told){finding->cause, finding->follower, finding->leader, finding->stopped});
    return true;
}

static bool is_reading(const LogDigest *digest)
{
    FOR_EACH (const LogFile, file, digest->files)
        if (file->state == LOG_READING)
            return true;
    return false;
}

bool logbook_refresh(Logbook *logbook, Timeline *timeline, int64_t now)
{
    const LogDigest *digest = logbook->watcher ? log_watcher_take(logbook->watcher) : NULL;
    if (!digest || digest == logbook->digest) {
        log_digest_release(digest);
        return false;
    }
    log_digest_release(logbook->digest);
    logbook->digest = digest;

    /* Half-way through a file, what goes on and what has stopped is history, not news. */
    Arena scratch = {0};
    for (size_t i = is_reading(digest) ? 0 : digest->findings.count; i > 0; i--) {
        const LogFinding *finding = &digest->findings.items[i - 1];
        if (is_news(logbook, finding))
            timeline_show(timeline, now, finding->stopped ? TONE_INFO : TONE_WARNING,
                          summary_of(&scratch, finding));
    }
    arena_free(&scratch);
    return true;
}

static Finding as_finding(Arena *arena, const LogFinding *logged)
{
    FindingKind *kind = ARENA_NEW(arena, FindingKind);
    kind->id = arena_printf(arena, "%s, in the log", logged->cause->id);
    kind->runbook = logged->runbook;
    kind->meaning = logged->cause->meaning;
    Finding finding = {.kind = kind,
                       .severity = logged_severity(logged),
                       .summary = summary_of(arena, logged),
                       .brokers = logged->brokers,
                       .doc = {.arena = arena}};
    Doc whole = {.arena = arena};
    log_finding_describe(logged, &whole);
    for (size_t i = 1; i < whole.lines.count; i++) /* the first line is the summary again */
        LIST_ADD(arena, finding.doc.lines, whole.lines.items[i]);
    return finding;
}

static void add_logged(const Logbook *logbook, Severity severity, Arena *arena, FindingList *merged)
{
    FOR_EACH (const LogFinding, logged, logbook->digest->findings)
        if (logged_severity(logged) == severity)
            LIST_ADD(arena, *merged, as_finding(arena, logged));
}

FindingList logbook_merge(const Logbook *logbook, const FindingList *findings, Arena *arena)
{
    if (!logbook->digest)
        return *findings;
    FindingList merged = {0};
    size_t next = 0;
    for (; next < findings->count && findings->items[next].severity > SEVERITY_ADVICE; next++)
        LIST_ADD(arena, merged, findings->items[next]);
    add_logged(logbook, SEVERITY_WARNING, arena, &merged);
    add_logged(logbook, SEVERITY_ADVICE, arena, &merged);
    for (; next < findings->count; next++)
        LIST_ADD(arena, merged, findings->items[next]);
    return merged;
}

const char *logbook_problem(const Logbook *logbook, Arena *arena)
{
    const StringList *gaps = logbook->digest ? &logbook->digest->gaps : NULL;
    if (!gaps || gaps->count == 0)
        return logbook->watcher && (!gaps || is_reading(logbook->digest)) ? "The logs are still being read."
                                                                          : NULL;
    return arena_printf(arena, "Log: %s%s", gaps->items[0],
                        gaps->count > 1 ? arena_printf(arena, " (and %zu more)", gaps->count - 1) : "");
}
