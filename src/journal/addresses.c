/* The file is only appended to, and the last line about an address holds. */
#include "journal/addresses.h"

#include "base/json_read.h"
#include "base/json_write.h"
#include "base/lines.h"
#include "base/string_set.h"
#include "base/text.h"
#include "journal/folder.h"

#include <fcntl.h>
#include <unistd.h>

#define ADDRESSES_FILE "addresses.jsonl"

/* A cluster's id or NULL for each member of `wanted`. */
static const char **look_up(Arena *arena, const char *path, const StringSet *wanted)
{
    const char **clusters = ARENA_ARRAY(arena, const char *, wanted->list.count);
    Lines lines = {open(path, O_RDONLY | O_CLOEXEC), .name = path};
    for (FileLine line = {0}; lines_read(&lines, line.next, &line, STATUS_FAILED, NULL) && line.text;) {
        cJSON *fields = json_parse(line.text, line.length, path, NULL);
        const char *cluster_id = arena_strdup(arena, json_get_string(fields, "cluster_id"));
        StringList addresses = json_get_strings(arena, fields, "addresses");
        FOR_EACH (const char *, address, addresses)
            if (string_set_has(wanted, *address))
                clusters[string_set_place(wanted, *address)] = cluster_id;
        cJSON_Delete(fields);
    }
    lines_close(&lines);
    return clusters;
}

static StringSet set_of(Arena *arena, const StringList *addresses)
{
    StringSet set = {0};
    FOR_EACH (const char *, address, *addresses)
        string_set_add(arena, &set, *address);
    return set;
}

static bool append(const char *state_dir, const char *path, const StringList *addresses,
                   const char *cluster_id)
{
    JsonWriter json = {0};
    json_begin_object(&json, NULL);
    json_put_string(&json, "cluster_id", cluster_id);
    json_put_strings(&json, "addresses", addresses);
    return folder_append(folder_open_file(state_dir, state_dir, path, O_APPEND, NULL), path, &json, NULL);
}

bool addresses_remember(const char *state_dir, const StringList *addresses, const char *cluster_id)
{
    if (!state_dir || access(state_dir, F_OK) != 0)
        return false;
    Arena arena = {0};
    const char *path = arena_printf(&arena, "%s/" ADDRESSES_FILE, state_dir);
    StringSet wanted = set_of(&arena, addresses);
    const char **clusters = look_up(&arena, path, &wanted);
    StringList changed = {0};
    for (size_t i = 0; i < wanted.list.count; i++)
        if (!text_equal(clusters[i], cluster_id))
            LIST_ADD(&arena, changed, wanted.list.items[i]);
    bool saved = changed.count == 0 || append(state_dir, path, &changed, cluster_id);
    arena_free(&arena);
    return saved;
}

StringList addresses_clusters(Arena *arena, const char *state_dir, const StringList *addresses)
{
    StringSet wanted = set_of(arena, addresses), found = {0};
    const char **clusters = look_up(arena, arena_printf(arena, "%s/" ADDRESSES_FILE, state_dir), &wanted);
    for (size_t i = 0; i < wanted.list.count; i++)
        if (clusters[i])
            string_set_add(arena, &found, clusters[i]);
    return found.list;
}
