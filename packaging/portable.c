/* Linked only into the tarball's kmedic. Its libraries were built for a prefix that the host does not have,
 * so before main they are told where their data is. A wrapper script could do less: the runner starts the
 * binary itself, and a token command would inherit paths that are wrong for it. */
#include "auth/store.h"

#include <limits.h>
#include <sasl/sasl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The folder above bin/, wherever it has been moved, and through any link to the program. */
static bool find_root(char root[PATH_MAX])
{
    if (readlink("/proc/self/exe", root, PATH_MAX - 1) <= 0)
        return false;
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(root, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return true;
}

/* The host's own list comes first: it holds the company's authorities, and is kept up to date. */
static void find_authorities(Arena *arena, const char *root)
{
    const char *hosts = store_system_bundle();
    if (!getenv("SSL_CERT_DIR"))
        setenv("SSL_CERT_FILE", hosts ? hosts : arena_printf(arena, "%s/share/kmedic/cacert.pem", root),
               false);
}

static void find_terminfo(Arena *arena, const char *root)
{
    /* An empty entry stands for the system's folder, which a child's own ncurses needs. */
    const char *given = getenv("TERMINFO_DIRS");
    setenv("TERMINFO_DIRS", arena_printf(arena, "%s:%s/share/kmedic/terminfo", given ? given : "", root),
           true);
}

__attribute__((constructor)) static void settle_in(void)
{
    char root[PATH_MAX] = "";
    if (!find_root(root))
        return;
    Arena arena = {0};
    find_authorities(&arena, root);
    find_terminfo(&arena, root);
    sasl_set_path(SASL_PATH_TYPE_PLUGIN, arena_printf(&arena, "%s/lib/sasl2", root));
    arena_free(&arena);
}
