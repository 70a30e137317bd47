#include "config/words.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

const char *words_trim(Arena *arena, const char *text, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

StringList words_split(Arena *arena, const char *text, const char *separators)
{
    StringList words = {0};
    for (const char *at = text; *at; at += strspn(at, separators)) {
        size_t length = strcspn(at, separators);
        const char *word = words_trim(arena, at, length);
        if (*word)
            LIST_ADD(arena, words, word);
        at += length;
    }
    return words;
}

const char *words_after(const char *text, const char *prefix)
{
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

const char *words_class_name(const char *qualified)
{
    const char *dot = strrchr(qualified, '.');
    return dot ? dot + 1 : qualified;
}
