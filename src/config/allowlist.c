#include "config/allowlist.h"

#include "base/buf.h"
#include "base/text.h"
#include "config/entry.h"
#include "config/jvm.h"
#include "config/words.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define REPEATS "*+?"

enum {
    LONGEST_PATTERN = 2000,
};

static bool put_escape(char escaped, bool in_class, Buf *out)
{
    const char *members = escaped == 'd' ? "0-9" : escaped == 'w' ? "A-Za-z0-9_" : NULL;
    if (members)
        buf_printf(out, in_class ? "%s" : "[%s]", members);
    else if (!ispunct((unsigned char)escaped) || strchr("[]^", escaped))
        return false;
    else
        buf_printf(out, in_class ? "[.%c.]" : "[%c]", escaped);
    return true;
}

/* False for anything that POSIX lacks, or would read in another way. */
static bool put_as_posix(const char *pattern, Buf *out)
{
    bool in_class = false;
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\') {
            if (!put_escape(*++at, in_class, out))
                return false;
            continue;
        }
        buf_putc(out, *at);
        if (in_class) {
            if (*at == '[' || text_starts_with(at, "&&"))
                return false;
            in_class = *at != ']';
        } else if (*at == '[') {
            if (at[1 + (at[1] == '^')] == ']')
                return false;
            in_class = true;
        } else if (text_starts_with(at, "(?:")) {
            at += 2;
        } else if (*at == '{' || text_starts_with(at, "(?")) {
            return false;
        } else if (strchr(REPEATS, *at)) {
            at += at[1] == '?'; /* a reluctant repeat matches the same whole names */
            if (at[1] && strchr(REPEATS, at[1]))
                return false;
        }
    }
    return true;
}

bool allowlist_check_name(Arena *arena, const char *pattern, const char *name, Error *error)
{
    Buf posix = {0};
    regex_t compiled;
    bool understood = strlen(pattern) <= LONGEST_PATTERN && put_as_posix(pattern, &posix) &&
                      regcomp(&compiled, buf_text(&posix), REG_EXTENDED) == 0;
    buf_free(&posix);
    if (!understood)
        return FAIL(error, STATUS_BAD_INPUT,
                    "kmedic cannot read this pattern; use only . * + ? | ( ) [ ] ^ $ \\d and \\w");
    regmatch_t match;
    bool whole = regexec(&compiled, name, 1, &match, 0) == 0 && match.rm_so == 0 && !name[match.rm_eo];
    regfree(&compiled);
    return whole || FAIL(error, STATUS_BAD_INPUT, "it does not allow %s", entry_quotable(arena, name));
}

static const char *real_path(Arena *arena, const char *path, Error *error)
{
    char *real = *path == '/' ? realpath(path, NULL) : NULL;
    if (!real)
        error_set(error, STATUS_BAD_INPUT, "%s: %s", path,
                  *path == '/' ? strerror(errno) : "the path must be absolute");
    const char *kept = arena_strdup(arena, real);
    free(real);
    return kept;
}

bool allowlist_check_path(Arena *arena, const char *paths, const char *path, Error *error)
{
    const char *wanted = real_path(arena, path, error);
    if (!wanted)
        return false;
    bool inside = false;
    StringList listed = words_split(arena, paths, ",");
    FOR_EACH (const char *, item, listed) {
        const char *allowed = real_path(arena, *item, error);
        if (!allowed)
            return false;
        const char *rest = words_after(wanted, allowed);
        inside = inside || (rest && (!*rest || *rest == '/' || text_equal(allowed, "/")));
    }
    return inside || FAIL(error, STATUS_BAD_INPUT, "it does not allow %s", wanted);
}

bool allowlist_has(Arena *arena, const char *property, const char *item, bool if_unset)
{
    const char *list = jvm_property_or_empty(arena, property);
    if (!list)
        return if_unset;
    StringList items = words_split(arena, list, ",");
    return strings_contain(&items, item);
}
