#include "cli/logs_given.h"

#include "logs/read.h"

#include <string.h>

static const char *reason_for(const LogDigest *logs, const LogFile *file)
{
    for (size_t i = 0; i < logs->gaps.count; i++)
        if (strstr(logs->gaps.items[i], file->path))
            return logs->gaps.items[i];
    return logs->gaps.count > 0 ? logs->gaps.items[0] : file->path;
}

bool logs_given_read(const Invocation *call, const LogDigest **logs, Error *error)
{
    const Settings *settings = &call->settings;
    *logs = NULL;
    if (strings_contain(&settings->logs, "-") && strings_contain(&settings->from, "-"))
        return FAIL(error, STATUS_BAD_INPUT, "--from and --log cannot both read standard input");
    if (settings->logs.count == 0)
        return true;
    const LogDigest *digest = logs_read(&settings->logs);
    FOR_EACH (const LogFile, file, digest->files)
        if (file->state == LOG_UNREADABLE) {
            error_set(error, STATUS_BAD_INPUT, "--log: %s", reason_for(digest, file));
            log_digest_release(digest);
            return false;
        }
    *logs = digest;
    return true;
}
