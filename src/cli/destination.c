#include "cli/destination.h"

#include "base/decode.h"
#include "base/file.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_REPLACED = 512 << 20, /* as for a plan */
    MOST_PAIRS = 40,
};

/* The one spelling of a file that may not exist yet. */
static const char *resolved(Arena *arena, const char *path)
{
    for (int links = 0; links < MOST_PAIRS; links++) {
        const char *slash = strrchr(path, '/');
        char folder[PATH_MAX], target[PATH_MAX] = "";
        if (!realpath(slash ? arena_strndup(arena, path, (size_t)(slash - path) + 1) : ".", folder))
            break;
        if (readlink(path, target, sizeof target - 1) < 0)
            return arena_printf(arena, "%s/%s", folder, slash ? slash + 1 : path);
        path = *target == '/' ? arena_strdup(arena, target) : arena_printf(arena, "%s/%s", folder, target);
    }
    return path;
}

/* `other` may be NULL, or "-" for standard input. A device or a pipe can take any number of uses. */
static bool is_same_file(Arena *arena, const char *path, const char *other)
{
    struct stat file, second;
    if (!other)
        return false;
    if (stat(path, &file) != 0)
        return text_equal(resolved(arena, path), resolved(arena, other));
    return S_ISREG(file.st_mode) &&
           (text_equal(other, "-") ? fstat(STDIN_FILENO, &second) : stat(other, &second)) == 0 &&
           file.st_dev == second.st_dev && file.st_ino == second.st_ino;
}

/* The files that these refer to, such as key stores, are never of a kind that may be replaced. */
static bool is_input(Arena *arena, const Invocation *call, const char *path)
{
    const Given *given = &call->settings.given;
    const char *named[] = {given->command_config, given->controller_config, given->kcat_config,
                           call->arguments[ARG_FILE]};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        found |= is_same_file(arena, path, named[i]);
    FOR_EACH (const char *, from, call->settings.from)
        found |= is_same_file(arena, path, *from);
    FOR_EACH (const char *, log, call->settings.logs)
        found |= is_same_file(arena, path, *log);
    return found;
}

static bool is_written_twice(Arena *arena, const Invocation *call, const char *path)
{
    static const OptionId outputs[] = {OPT_OUTPUT, OPT_EXPORT, OPT_EXPORT_ROLLBACK};
    size_t uses = 0;
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        uses += !text_equal(call->options[outputs[i]], "-") &&
                is_same_file(arena, path, call->options[outputs[i]]);
    return uses > 1;
}

/* Kafka's tools read a plan as reassignment JSON too, but it holds more. */
static bool is_of_kind(const char *path, DestinationKind kind)
{
    Buf text = {0};
    cJSON *document = decode_file(path, LARGEST_REPLACED, &text, NULL, NULL)
                          ? json_parse(buf_text(&text), text.length, path, NULL)
                          : NULL;
    bool is_plan = json_get_string(document, "action") && json_get_string(document, "confirm");
    bool is_assignment = json_get(document, "version") && cJSON_IsArray(json_get(document, "partitions")) &&
                         cJSON_GetArraySize(document) == 2;
    cJSON_Delete(document);
    buf_free(&text);
    return kind == DESTINATION_PLAN ? is_plan : is_assignment;
}

static const char *objection(Arena *arena, const Invocation *call, const char *path, DestinationKind kind)
{
    if (is_input(arena, call, path))
        return "is read by this command";
    if (is_written_twice(arena, call, path))
        return "is named twice";
    if (!file_holds_data(path))
        return NULL;
    if (kind == DESTINATION_RECORDING || kind == DESTINATION_REPORT)
        return "exists";
    if (is_of_kind(path, kind))
        return NULL;
    return kind == DESTINATION_PLAN ? "exists and is not a plan" : "exists and is not reassignment JSON";
}

bool destination_check(const Invocation *call, const char *path, DestinationKind kind, Error *error)
{
    if (!path || text_equal(path, "-"))
        return true;
    Arena arena = {0};
    const char *why = objection(&arena, call, path, kind);
    arena_free(&arena);
    return !why ||
           FAIL(error, STATUS_BAD_INPUT, "%s %s, and would be overwritten; name another file", path, why);
}
