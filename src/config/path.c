#include "config/path.h"

#include "base/buf.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *home_folder(void)
{
    const char *home = getenv("HOME");
    return home && *home == '/' ? home : NULL;
}

const char *path_absolute(Arena *arena, const char *folder, const char *path)
{
    if (!path || *path == '/' || text_equal(path, "-"))
        return path;
    if (text_starts_with(path, "~/") && home_folder())
        return arena_printf(arena, "%s%s", home_folder(), path + 1);
    if (folder)
        return arena_printf(arena, "%s/%s", folder, path);
    char *here = realpath(".", NULL);
    const char *whole = here ? arena_printf(arena, "%s/%s", here, path) : path;
    free(here);
    return whole;
}

/* As the XDG specification says, a value that is empty or relative counts as unset. */
const char *path_in_xdg(Arena *arena, const char *variable, const char *under_home, const char *name)
{
    const char *base = getenv(variable);
    if (base && *base == '/')
        return arena_printf(arena, "%s/%s", base, name);
    return home_folder() ? arena_printf(arena, "%s/%s/%s", home_folder(), under_home, name) : NULL;
}

const char *path_of_url(Arena *arena, const char *url)
{
    static const char scheme[] = "file:";
    if (strncasecmp(url, scheme, strlen(scheme)) != 0)
        return NULL;
    const char *at = url + strlen(scheme);
    if (text_starts_with(at, "//"))
        at += 2 + strcspn(at + 2, "/");
    Buf path = {0};
    for (; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            buf_putc(&path, (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16));
            at += 2;
        } else {
            buf_putc(&path, *at);
        }
    }
    return buf_finish(&path, arena);
}
