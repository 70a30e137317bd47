#include "config/providers.h"

#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/path.h"
#include "config/properties.h"
#include "config/words.h"

#include <stdlib.h>
#include <string.h>

/* Long enough to type a passphrase. */
#define COMMAND_PATIENCE MINUTES(2)
/* In one value. Each may bring in a whole file. */
#define MOST_REFERENCES 32

typedef struct Reference {
    Arena *arena;
    const SettingEntry *entry;
    const char *target; /* what follows the provider's name */
} Reference;

typedef struct Provider {
    const char *name;
    const char *class_name;
    const char *(*follow)(const Reference *reference, Error *error);
} Provider;

static const char *without_line_end(Arena *arena, const char *text)
{
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
        length--;
    return arena_strndup(arena, text, length);
}

static const char *whole_file(const Reference *reference, const char *path, Error *error)
{
    Arena *arena = reference->arena;
    const char *text =
        properties_text(arena, path_absolute(arena, reference->entry->folder, path), NULL, error);
    return text ? without_line_end(arena, text) : NULL;
}

static const char *from_environment(const Reference *reference, Error *error)
{
    const char *name = reference->target + (*reference->target == ':');
    const char *value = getenv(name);
    if (!value)
        error_set(error, STATUS_BAD_INPUT, "the environment variable %s is not set",
                  entry_quotable(reference->arena, name));
    return value;
}

static const char *from_file(const Reference *reference, Error *error)
{
    Arena *arena = reference->arena;
    const char *colon = strchr(reference->target, ':');
    if (!colon)
        return whole_file(reference, reference->target, error);
    const char *path = arena_strndup(arena, reference->target, (size_t)(colon - reference->target));
    SettingEntries entries = {0};
    if (!properties_read_java(arena, path_absolute(arena, reference->entry->folder, path), CHARSET_UTF_8,
                              &entries, error))
        return NULL;
    const SettingEntry *found = entries_find(&entries, colon + 1);
    if (!found)
        error_set(error, STATUS_BAD_INPUT, "%s has no key %s", path, entry_quotable(arena, colon + 1));
    return found ? found->value : NULL;
}

static const char *from_directory(const Reference *reference, Error *error)
{
    char *path = arena_strdup(reference->arena, reference->target);
    char *colon = strchr(path, ':');
    if (!colon) {
        error_set(error, STATUS_BAD_INPUT, "write ${directory:FOLDER:NAME}");
        return NULL;
    }
    *colon = '/';
    return whole_file(reference, path, error);
}

static const char *from_command(const Reference *reference, Error *error)
{
    /* People pass client.properties around, and do not expect it to run anything. */
    if (!reference->entry->may_run) {
        error_set(error, STATUS_BAD_INPUT, "only a profile or -X can name a command");
        return NULL;
    }
    Buf output = {0};
    bool ran = shell_output(reference->target, SHELL_MAY_ASK, COMMAND_PATIENCE, &output, error);
    const char *value = without_line_end(reference->arena, buf_text(&output));
    buf_free(&output);
    if (ran && !*value)
        error_set(error, STATUS_BAD_INPUT, "the command printed nothing");
    return ran && *value ? value : NULL;
}

static const char *from_unknown_class(const Reference *reference, Error *error)
{
    (void)reference;
    error_set(error, STATUS_BAD_INPUT,
              "its config provider is Java code that kmedic cannot run; give the value with -X "
              "'KEY=${command:...}'");
    return NULL;
}

static const Provider providers[] = {
    {"env", "EnvVarConfigProvider", from_environment},
    {"file", "FileConfigProvider", from_file},
    {"directory", "DirectoryConfigProvider", from_directory},
    {"command", NULL, from_command},
};

/* NULL if nothing goes by that name: then the text is no reference, and may be a password. */
static const Provider *find_provider(Arena *arena, const SettingEntries *entries, const char *name)
{
    static const Provider unknown = {.follow = from_unknown_class};
    const SettingEntry *declared =
        entries_find(entries, arena_printf(arena, "config.providers.%s.class", name));
    const char *class_name =
        declared ? words_class_name(words_trim(arena, declared->value, strlen(declared->value))) : NULL;
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (declared ? text_equal(providers[i].class_name, class_name) : text_equal(providers[i].name, name))
            return &providers[i];
    return declared ? &unknown : NULL;
}

/* The brace that closes the reference at `start`, or NULL. A command may hold pairs of its own. */
static const char *reference_end(const char *start)
{
    if (start[0] != '$' || start[1] != '{')
        return NULL;
    int depth = 0;
    for (const char *at = start + 1; *at; at++) {
        depth += (*at == '{') - (*at == '}');
        if (depth == 0)
            return at;
    }
    return NULL;
}

bool providers_resolve(Arena *arena, const SettingEntries *entries, SettingEntry *entry, Error *error)
{
    Buf out = {0};
    bool resolved = true;
    int references = 0;
    for (const char *at = entry->value; *at;) {
        const char *colon = text_starts_with(at, "${") ? at + 2 + strcspn(at + 2, ":${}") : "";
        const Provider *provider =
            *colon == ':'
                ? find_provider(arena, entries, arena_strndup(arena, at + 2, (size_t)(colon - at - 2)))
                : NULL;
        if (!provider) {
            buf_putc(&out, *at++);
            continue;
        }
        const char *end = reference_end(at);
        if (!end) {
            buf_free(&out);
            return FAIL(resolved ? error : NULL, STATUS_BAD_INPUT, "a ${ has no closing brace");
        }
        if (++references > MOST_REFERENCES) {
            buf_free(&out);
            return FAIL(error, STATUS_BAD_INPUT, "it has more references than the limit of %d",
                        MOST_REFERENCES);
        }
        Reference reference = {arena, entry, arena_strndup(arena, colon + 1, (size_t)(end - colon - 1))};
        const char *value = provider->follow(&reference, resolved ? error : NULL);
        buf_append(&out, value ? value : at, value ? strlen(value) : (size_t)(end + 1 - at));
        resolved = resolved && value;
        at = end + 1;
    }
    entry->value = buf_finish(&out, arena);
    return resolved;
}

bool providers_only_points(const char *value)
{
    const char *end = reference_end(value);
    return end && !end[1] &&
           (text_starts_with(value, "${env:") || text_starts_with(value, "${file:") ||
            text_starts_with(value, "${directory:"));
}
