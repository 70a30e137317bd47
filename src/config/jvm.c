#include "config/jvm.h"

#include "base/text.h"
#include "config/words.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *jvm_property_or_empty(Arena *arena, const char *name)
{
    /* In the order in which Java meets them. */
    static const char *const variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "KAFKA_OPTS",
                                            "_JAVA_OPTIONS"};
    const char *option = arena_printf(arena, "-D%s", name), *value = NULL;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *options = getenv(variables[i]);
        StringList words = words_split(arena, options ? options : "", " \t\n");
        FOR_EACH (const char *, word, words) {
            const char *rest = words_after(*word, option);
            if (rest && (!*rest || *rest == '='))
                value = rest + (*rest == '=');
        }
    }
    return value;
}

const char *jvm_property(Arena *arena, const char *name)
{
    const char *value = jvm_property_or_empty(arena, name);
    return value && *value ? value : NULL;
}

static const char *known_property(Arena *arena, const char *name)
{
    const char *given = jvm_property(arena, name);
    if (given)
        return given;
    if (text_equal(name, "/") || text_equal(name, "file.separator"))
        return "/";
    const struct passwd *user = getpwuid(getuid());
    if (user && text_equal(name, "user.home"))
        return user->pw_dir;
    return user && text_equal(name, "user.name") ? user->pw_name : NULL;
}

const char *jvm_expand(Arena *arena, const char *text)
{
    Buf out = {0};
    while (*text) {
        const char *end = text_starts_with(text, "${") ? strchr(text, '}') : NULL;
        const char *value =
            end ? known_property(arena, arena_strndup(arena, text + 2, (size_t)(end - text - 2))) : NULL;
        if (value) {
            buf_puts(&out, value);
            text = end + 1;
        } else {
            buf_putc(&out, *text++);
        }
    }
    return buf_finish(&out, arena);
}
