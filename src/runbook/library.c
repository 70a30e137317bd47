#include "runbook/library.h"

#include "base/embedded.h"
#include "base/mem.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BUILT_IN "runbooks/"

static void add_runbook(Library *library, const Runbook *runbook)
{
    for (size_t i = 0; i < library->runbooks.count; i++) {
        const Runbook **other = &library->runbooks.items[i];
        if (!text_equal((*other)->id, runbook->id))
            continue;
        if ((*other)->built_in)
            *other = runbook;
        else
            LIST_ADD(&library->arena, library->mistakes,
                     arena_printf(&library->arena, "%s:%zu: %s already has the id '%s'", runbook->source,
                                  runbook->id_line, (*other)->source, runbook->id));
        return;
    }
    LIST_ADD(&library->arena, library->runbooks, runbook);
}

/* Each file is named after its id. With no `actions` it is not parsed, and has nothing but that id. */
static void add_built_in(Library *library, const ActionCatalog *actions)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (!text_starts_with(file->path, BUILT_IN))
            continue;
        const char *name = file->path + strlen(BUILT_IN);
        const Runbook named = {.id = arena_strndup(&library->arena, name, strcspn(name, "."))};
        const Runbook *parsed = actions ? runbook_parse(&library->arena, file->path, file->data, file->size,
                                                        actions, &library->mistakes)
                                        : &named;
        if (!parsed)
            continue;
        Runbook *runbook = arena_copy(&library->arena, parsed, 1, sizeof *parsed);
        runbook->built_in = true;
        add_runbook(library, runbook);
    }
}

static int is_runbook_name(const struct dirent *entry)
{
    const char *ending = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && (text_equal(ending, ".yaml") || text_equal(ending, ".yml"));
}

static void add_file(Library *library, const char *path, const ActionCatalog *actions)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) { /* a pipe would hold up the console */
        LIST_ADD(&library->arena, library->mistakes, arena_printf(&library->arena, "%s: not a file", path));
        return;
    }
    const Runbook *runbook = runbook_read(&library->arena, path, actions, &library->mistakes);
    if (runbook)
        add_runbook(library, runbook);
}

static void add_folder(Library *library, const char *folder, bool required, const ActionCatalog *actions)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_runbook_name, alphasort);
    if (count < 0) {
        if (required || (errno != ENOENT && errno != ENOTDIR))
            LIST_ADD(
                &library->arena, library->mistakes,
                arena_printf(&library->arena, "cannot read the runbooks in %s: %s", folder, strerror(errno)));
        return;
    }
    for (int i = 0; i < count; i++) {
        add_file(library, arena_printf(&library->arena, "%s/%s", folder, entries[i]->d_name), actions);
        free(entries[i]);
    }
    free(entries);
}

/* NULL if there is no home. */
static const char *default_folder(Arena *arena)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && *data == '/')
        return arena_printf(arena, "%s/kmedic/runbooks", data);
    return home && *home == '/' ? arena_printf(arena, "%s/.local/share/kmedic/runbooks", home) : NULL;
}

static int by_id(const void *left, const void *right)
{
    return strcmp((*(const Runbook *const *)left)->id, (*(const Runbook *const *)right)->id);
}

static void add_own(Library *library, const char *folder, const ActionCatalog *actions)
{
    const char *path = folder ? folder : default_folder(&library->arena);
    if (path)
        add_folder(library, path, folder != NULL, actions);
    LIST_SORT(library->runbooks, by_id);
}

Library *library_open(const char *folder, const ActionCatalog *actions)
{
    Library *library = xcalloc(1, sizeof *library);
    add_built_in(library, actions);
    add_own(library, folder, actions);
    return library;
}

Library *library_open_names(const char *folder, const ActionCatalog *actions)
{
    Library *library = xcalloc(1, sizeof *library);
    add_built_in(library, NULL);
    add_own(library, folder, actions);
    return library;
}

void library_close(Library *library)
{
    if (!library)
        return;
    arena_free(&library->arena);
    free(library);
}

const Runbook *library_find(const Library *library, const char *id)
{
    for (size_t i = 0; i < library->runbooks.count; i++)
        if (text_equal(library->runbooks.items[i]->id, id))
            return library->runbooks.items[i];
    return NULL;
}

const Runbook *library_for(const Library *library, const char *id, const char *usual)
{
    for (size_t i = 0; i < library->runbooks.count; i++) {
        const Runbook *runbook = library->runbooks.items[i];
        if (!runbook->built_in && strings_contain(&runbook->suggested_by, id))
            return runbook;
    }
    return library_find(library, usual);
}
