#include "config/profile.h"

#include "base/parse.h"
#include "base/text.h"
#include "base/tree.h"
#include "config/path.h"
#include "config/properties.h"

#include <string.h>
#include <strings.h>

#define PATH_KEYS "command-config, controller-config, kcat-config, state-dir, runbook-dir"
#define KEYS                                                                                                 \
    "bootstrap-server, bootstrap-controller, address-map, timeout, read-only, sees-all-topics, "             \
    "set, " PATH_KEYS

typedef struct ProfileFile {
    Arena *arena;
    const char *path, *folder;
    const Node *root; /* NULL if it is not YAML */
    Mistakes mistakes;
} ProfileFile;

static SettingEntry entry_at(const ProfileFile *file, const Node *node, const char *key, const char *value)
{
    return (SettingEntry){.key = key,
                          .value = value,
                          .origin = arena_printf(file->arena, "%s:%zu", file->path, node->line),
                          .folder = file->folder,
                          .dialect = DIALECT_LIBRDKAFKA,
                          .may_run = true};
}

/* One text, or a list of them. */
static const char *with_commas(ProfileFile *file, const Node *node)
{
    if (node->kind != NODE_LIST)
        return tree_text(node, &file->mistakes);
    Buf text = {0};
    for (size_t i = 0; i < node->children.count; i++)
        buf_printf(&text, "%s%s", i > 0 ? "," : "", tree_text(node->children.items[i], &file->mistakes));
    if (node->children.count == 0)
        mistake(&file->mistakes, node->line, "'%s' is empty", node->key->text);
    return buf_finish(&text, file->arena);
}

static void read_entries(ProfileFile *file, const Node *map, Profile *profile)
{
    if (!tree_expect(map, NODE_MAP, &file->mistakes))
        return;
    for (size_t i = 0; i < map->children.count; i++) {
        const Node *member = map->children.items[i];
        if (tree_expect(member, NODE_SCALAR, &file->mistakes))
            LIST_ADD(file->arena, profile->entries,
                     entry_at(file, member->key, member->key->text, member->text));
    }
}

static void read_member(ProfileFile *file, const Node *member, Profile *profile)
{
    Arena *arena = file->arena;
    const char *key = member->key->text;
    if (text_equal(key, "set")) {
        read_entries(file, member, profile);
    } else if (text_equal(key, "bootstrap-server")) {
        LIST_ADD(arena, profile->entries,
                 entry_at(file, member, "bootstrap.servers", with_commas(file, member)));
    } else if (text_equal(key, "bootstrap-controller") || text_equal(key, "address-map")) {
        LIST_ADD(arena, profile->options, entry_at(file, member, key, with_commas(file, member)));
    } else if (text_equal(key, "read-only") || text_equal(key, "sees-all-topics")) {
        const char *value = tree_text(member, &file->mistakes);
        if (strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0)
            LIST_ADD(arena, profile->options, entry_at(file, member, key, ""));
        else if (strcasecmp(value, "false") != 0 && strcasecmp(value, "no") != 0)
            mistake(&file->mistakes, member->line, "'%s' must be true or false", key);
    } else {
        const char *value = tree_text(member, &file->mistakes);
        LIST_ADD(arena, profile->options,
                 entry_at(file, member, key,
                          strstr(PATH_KEYS, key) ? path_absolute(arena, file->folder, value) : value));
    }
}

static const Node *find_profile(ProfileFile *file, const char *name)
{
    const Node *root = file->root;
    Mistakes *mistakes = &file->mistakes;
    if (!tree_expect(root, NODE_MAP, mistakes))
        return NULL;
    const Node *format = tree_require(root, "format", mistakes);
    int64_t number;
    if (format && !parse_int(format->text, PROFILE_FORMAT, PROFILE_FORMAT, &number)) {
        mistake(mistakes, format->line, "this kmedic reads only format %d", PROFILE_FORMAT);
        return NULL;
    }
    tree_allow(root, "format, profiles", mistakes);
    const Node *profiles = tree_require(root, "profiles", mistakes);
    if (!tree_expect(profiles, NODE_MAP, mistakes))
        return NULL;
    const Node *found = tree_member(profiles, name);
    if (!found) {
        Buf names = {0};
        for (size_t i = 0; i < profiles->children.count; i++)
            buf_printf(&names, "%s%s", i > 0 ? ", " : "", profiles->children.items[i]->key->text);
        mistake(mistakes, profiles->key->line, "there is no profile '%s'; the profiles are: %s", name,
                names.length > 0 ? buf_text(&names) : "none");
        buf_free(&names);
    }
    return tree_expect(found, NODE_MAP, mistakes) ? found : NULL;
}

static bool open_file(Arena *arena, ProfileFile *file, Error *error)
{
    *file = (ProfileFile){.arena = arena, .mistakes.arena = arena};
    file->folder = path_in_xdg(arena, "XDG_CONFIG_HOME", ".config", "kmedic");
    if (!file->folder)
        return FAIL(error, STATUS_BAD_INPUT,
                    "profiles are kept under XDG_CONFIG_HOME or HOME, and neither is set");
    file->path = arena_printf(arena, "%s/config.yaml", file->folder);
    const char *text = properties_text(arena, file->path, NULL, error);
    if (text)
        file->root = tree_parse(text, strlen(text), &file->mistakes);
    return text != NULL;
}

StringList profile_names(Arena *arena)
{
    StringList names = {0};
    ProfileFile file;
    Error ignored;
    if (!open_file(arena, &file, &ignored) || !tree_expect(file.root, NODE_MAP, &file.mistakes))
        return names;
    const Node *profiles = tree_member(file.root, "profiles");
    if (tree_expect(profiles, NODE_MAP, &file.mistakes))
        FOR_EACH (const Node *, profile, profiles->children)
            LIST_ADD(arena, names, (*profile)->key->text);
    return names;
}

bool profile_read(Arena *arena, const char *name, Profile *profile, Error *error)
{
    ProfileFile file;
    if (!open_file(arena, &file, error))
        return false;

    const Node *map = find_profile(&file, name);
    *profile = (Profile){0};
    if (map)
        tree_allow(map, KEYS, &file.mistakes);
    for (size_t i = 0; map && i < map->children.count; i++)
        read_member(&file, map->children.items[i], profile);

    StringList messages = {0};
    mistakes_report(&file.mistakes, file.path, &messages);
    return messages.count == 0 || FAIL(error, STATUS_BAD_INPUT, "%s", messages.items[0]);
}
