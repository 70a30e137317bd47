#include "config/entry.h"

#include "base/text.h"
#include "config/words.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_QUOTED = 120,
};

bool entries_assign(Arena *arena, const char *assignment, SettingEntries *entries, Error *error)
{
    const char *equals = strchr(assignment, '=');
    const char *key = equals ? words_trim(arena, assignment, (size_t)(equals - assignment)) : "";
    if (!*key || strpbrk(key, " \t:"))
        return FAIL(error, STATUS_BAD_INPUT, "-X takes KEY=VALUE, such as security.protocol=SSL");
    LIST_ADD(
        arena, *entries,
        (SettingEntry){
            .key = key, .value = equals + 1, .origin = "-X", .dialect = DIALECT_LIBRDKAFKA, .may_run = true});
    return true;
}

SettingEntry *entries_find(const SettingEntries *entries, const char *key)
{
    for (size_t i = entries->count; i-- > 0;)
        if (text_equal(entries->items[i].key, key))
            return &entries->items[i];
    return NULL;
}

const char *entry_quotable(Arena *arena, const char *text)
{
    int length = *text == '"' || *text == '\'';
    while (length < LONGEST_QUOTED && text[length] &&
           (isalnum((unsigned char)text[length]) || (unsigned char)text[length] >= 0x80 ||
            strchr("._-", text[length])))
        length++;
    /* With no sign after its key, a password is part of the word. */
    const char *key_end = memmem(text, (size_t)length, ".password", strlen(".password"));
    if (key_end)
        length = (int)(key_end - text + (ptrdiff_t)strlen(".password"));
    return arena_printf(arena, "%.*s%s", length, text, text[length] ? "..." : "");
}
