#include "config/providers.h"

#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/allowlist.h"
#include "config/path.h"
#include "config/properties.h"
#include "config/words.h"

#include <stdlib.h>
#include <string.h>

/* Long enough to type a passphrase. */
#define COMMAND_PATIENCE MINUTES(2)
/* In one value. Each may bring in a whole file. */
#define MOST_REFERENCES 32
#define ALLOWED_CLASSES "org.apache.kafka.automatic.config.providers"

typedef struct Reference {
    Arena *arena;
    const SettingEntries *entries;
    const SettingEntry *entry;
    const char *provider; /* its name */
    const char *target;   /* what follows that */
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

/* A parameter that limits the provider for this reference, or NULL. */
static const SettingEntry *limit_of(const Reference *reference, const char *parameter)
{
    const char *key =
        arena_printf(reference->arena, "config.providers.%s.param.%s", reference->provider, parameter);
    return reference->entry->may_run ? NULL : entries_find(reference->entries, key);
}

static bool check_path(const Reference *reference, const char *path, Error *error)
{
    const SettingEntry *limit = limit_of(reference, "allowed.paths");
    Error cause;
    return !limit || !*limit->value || allowlist_check_path(reference->arena, limit->value, path, &cause) ||
           FAIL(error, STATUS_BAD_INPUT, "%s: %s", limit->key, cause.message);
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
    const SettingEntry *limit = limit_of(reference, "allowlist.pattern");
    Error cause;
    if (limit && !allowlist_check_name(reference->arena, limit->value, name, &cause)) {
        error_set(error, STATUS_BAD_INPUT, "%s: %s", limit->key, cause.message);
        return NULL;
    }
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
    if (!colon && reference->entry->may_run)
        return whole_file(reference, reference->target, error);
    if (!colon) {
        error_set(error, STATUS_BAD_INPUT,
                  "write ${%s:PATH:KEY}; only a profile or -X can refer to a whole file",
                  reference->provider);
        return NULL;
    }
    const char *path = arena_strndup(arena, reference->target, (size_t)(colon - reference->target));
    SettingEntries entries = {0};
    if (!check_path(reference, path, error) ||
        !properties_read_java(arena, path_absolute(arena, reference->entry->folder, path), CHARSET_UTF_8,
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
    if (!colon || (!reference->entry->may_run && (colon == path || strchr(colon, '/')))) {
        error_set(error, STATUS_BAD_INPUT, "write ${%s:FOLDER:NAME}, with the name of a file in that folder",
                  reference->provider);
        return NULL;
    }
    *colon = '\0';
    if (!check_path(reference, path, error))
        return NULL;
    *colon = '/';
    return check_path(reference, path, error) ? whole_file(reference, path, error) : NULL;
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

/* The class that is declared under this name, with its package, or NULL. */
static const char *declared_class(Arena *arena, const SettingEntries *entries, const char *name)
{
    const SettingEntry *declared =
        entries_find(entries, arena_printf(arena, "config.providers.%s.class", name));
    return declared ? words_trim(arena, declared->value, strlen(declared->value)) : NULL;
}

/* The provider of a reference at the start of `text`, and its name. NULL if nothing goes by that name: then
 * the text is no reference, and may be a password. */
static const Provider *find_provider(Arena *arena, const SettingEntries *entries, const char *text,
                                     const char **name)
{
    static const Provider unknown = {.follow = from_unknown_class};
    size_t length = text_starts_with(text, "${") ? strcspn(text + 2, ":${}") : 0;
    if (length == 0 || text[2 + length] != ':')
        return NULL;
    *name = arena_strndup(arena, text + 2, length);
    const char *declared = declared_class(arena, entries, *name);
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (declared ? text_equal(providers[i].class_name, words_class_name(declared))
                     : text_equal(providers[i].name, *name))
            return &providers[i];
    return declared ? &unknown : NULL;
}

static bool is_declared(const Reference *reference)
{
    const SettingEntry *listed = entries_find(reference->entries, "config.providers");
    StringList names = words_split(reference->arena, listed ? listed->value : "", ",");
    return strings_contain(&names, reference->provider) &&
           declared_class(reference->arena, reference->entries, reference->provider);
}

static void warn_undeclared(const Reference *reference, const Provider *provider, StringList *warnings)
{
    Arena *arena = reference->arena;
    const char *name = reference->provider;
    const char *class_line =
        declared_class(arena, reference->entries, name)
            ? ""
            : arena_printf(arena,
                           " and set config.providers.%s.class=org.apache.kafka.common.config.provider.%s",
                           name, provider->class_name);
    const char *warning = arena_printf(arena,
                                       "%s: %s: ${%s:...} is taken as plain text; to have it followed, give "
                                       "the setting with -X, or in a Java file list %s in config.providers%s",
                                       reference->entry->origin, entry_quotable(arena, reference->entry->key),
                                       name, name, class_line);
    if (!strings_contain(warnings, warning))
        LIST_ADD(arena, *warnings, warning);
}

static bool check_class(const Reference *reference, Error *error)
{
    const char *declared = declared_class(reference->arena, reference->entries, reference->provider);
    return reference->entry->may_run || !declared ||
           allowlist_has(reference->arena, ALLOWED_CLASSES, declared, true) ||
           FAIL(error, STATUS_BAD_INPUT, "-D" ALLOWED_CLASSES " does not allow %s",
                entry_quotable(reference->arena, declared));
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

bool providers_resolve(Arena *arena, const SettingEntries *entries, SettingEntry *entry, StringList *warnings,
                       Error *error)
{
    Buf out = {0};
    bool resolved = true;
    int references = 0;
    for (const char *at = entry->value; *at;) {
        Reference reference = {.arena = arena, .entries = entries, .entry = entry};
        const Provider *provider = find_provider(arena, entries, at, &reference.provider);
        if (provider && ++references > MOST_REFERENCES) {
            buf_free(&out);
            return FAIL(error, STATUS_BAD_INPUT, "it has more references than the limit of %d",
                        MOST_REFERENCES);
        }
        if (provider && provider->follow != from_command && !entry->may_run && !is_declared(&reference)) {
            warn_undeclared(&reference, provider, warnings);
            provider = NULL;
        }
        if (!provider) {
            buf_putc(&out, *at++);
            continue;
        }
        const char *end = reference_end(at);
        if (!end) {
            buf_free(&out);
            return FAIL(resolved ? error : NULL, STATUS_BAD_INPUT, "a ${ has no closing brace");
        }
        const char *target = strchr(at, ':') + 1;
        reference.target = arena_strndup(arena, target, (size_t)(end - target));
        Error *first = resolved ? error : NULL;
        const char *value = check_class(&reference, first) ? provider->follow(&reference, first) : NULL;
        buf_append(&out, value ? value : at, value ? strlen(value) : (size_t)(end + 1 - at));
        resolved = resolved && value;
        at = end + 1;
    }
    entry->value = buf_finish(&out, arena);
    return resolved;
}

const char *providers_variable(Arena *arena, const SettingEntries *entries, const char *text)
{
    const char *name;
    const Provider *provider = find_provider(arena, entries, text, &name);
    if (!provider || provider->follow != from_environment)
        return NULL;
    const char *variable = strchr(text, ':');
    variable += strspn(variable, ":");
    return arena_strndup(arena, variable, strcspn(variable, "${}"));
}

bool providers_only_points(const char *value)
{
    const char *end = reference_end(value);
    return end && !end[1] &&
           (text_starts_with(value, "${env:") || text_starts_with(value, "${file:") ||
            text_starts_with(value, "${directory:"));
}
