/* Cleaning pasted text, and stepping through a line of it. */
#include "sources/paste/readers.h"

#include "base/parse.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define ESCAPE '\x1b'
#define FENCE "```"

/* The length of the terminal sequence at `at`: a colour, a window title or a character set. */
static size_t escape_length(const char *at)
{
    size_t length = 2;
    if (at[1] == '[') {
        length += strspn(at + length, "0123456789;:?<=> ");
        return length + (at[length] >= '@' && at[length] <= '~');
    }
    if (at[1] == ']')
        return length + strcspn(at + length, "\a\x1b\n");
    if (at[1] == '(' && isalnum((unsigned char)at[2]))
        return length + 1;
    return at[1] == '\\' ? length : 1;
}

/* What the text at `*at` stands for, or NUL for nothing. Steps past it. */
static char next_plain(const char **at)
{
    static const struct {
        const char *text;
        char plain;
    } swaps[] = {
        {"\u00a0", ' '}, {"\u2002", ' '}, {"\u2003", ' '}, {"\u202f", ' '}, {"\u201c", '"'}, {"\u201d", '"'},
        {"\u2212", '-'}, {"\u200b", 0},   {"\ufeff", 0},   {"\\_", '_'},    {"**", 0},
    };
    char byte = **at;
    if (byte == ESCAPE) {
        *at += escape_length(*at);
        return 0;
    }
    if (byte == '`' && text_starts_with(*at, FENCE)) {
        size_t length = strlen(FENCE) + strspn(*at + strlen(FENCE), "abcdefghijklmnopqrstuvwxyz");
        *at += (*at)[length] == '\n' ? length : strlen(FENCE); /* with the name of its language */
        return ' ';
    }
    bool suspect = byte == '\\' || byte == '*' || (unsigned char)byte > '~';
    for (size_t i = 0; suspect && i < COUNT_OF(swaps); i++) {
        if (text_starts_with(*at, swaps[i].text)) {
            *at += strlen(swaps[i].text);
            return swaps[i].plain;
        }
    }
    ++*at;
    if (byte == '`' || ((unsigned char)byte < ' ' && byte != '\n'))
        return ' ';
    return byte;
}

void token_clean(Buf *text)
{
    if (text->length == 0)
        return;
    size_t kept = 0;
    bool in_command = false; /* where a bar is a pipe. Elsewhere it parts columns, or ends a prefix */
    for (const char *at = text->data; at < text->data + text->length;) {
        char byte = next_plain(&at);
        char before = kept > 0 ? text->data[kept - 1] : '\n';
        if (byte == '\n')
            in_command = before == '\\';
        else if ((byte == ' ' && strchr("$#%>", before)) || (byte == '-' && before == '-'))
            in_command = true;
        else if (byte == '|' && !in_command)
            byte = ' ';
        bool indent = (byte == ' ' || byte == '>') && before == '\n';
        if (byte && !indent)
            text->data[kept++] = byte;
    }
    text->data[kept] = '\0';
    text->length = kept;
}

char *token_trim(char *text)
{
    static const char marks[] = " \"'";
    text += strspn(text, marks);
    size_t length = strlen(text);
    while (length > 0 && strchr(marks, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

LineWords token_words(char *line)
{
    LineWords words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(token_trim(line), " ", &rest); word && words.count < MOST_WORDS;
         word = strtok_r(NULL, " ", &rest))
        words.at[words.count++] = word;
    return words;
}

static char *after_spaces(char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

bool token_literal(char **at, const char *literal)
{
    char *start = after_spaces(*at);
    if (!text_starts_with(start, literal))
        return false;
    *at = after_spaces(start + strlen(literal));
    return true;
}

bool token_number(char **at, int64_t most, int64_t *value)
{
    char *digit = after_spaces(*at);
    bool negative = *digit == '-';
    digit += negative;
    if (!isdigit((unsigned char)*digit))
        return false;
    int64_t number = 0;
    for (; isdigit((unsigned char)*digit); digit++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *digit - '0', &number))
            return false;
    if (number > (negative ? 1 : most))
        return false;
    *value = negative ? -number : number;
    *at = digit;
    return true;
}

bool token_ids(Arena *arena, char **at, IdList *list)
{
    int32_t ids[MOST_IDS];
    IdList found = {ids, 0};
    int64_t id = 0;
    for (char *next = *at; token_number(&next, INT32_MAX, &id);) {
        if (id < 0 || found.count == MOST_IDS || ids_contain(found, (int32_t)id))
            return false;
        ids[found.count++] = (int32_t)id;
        *at = next;
        if (!token_literal(&next, ","))
            break;
    }
    *list = found.count ? ids_copy(arena, found) : (IdList){0};
    return true;
}

bool token_address(Arena *arena, const char *text, const char **host, int *port)
{
    const char *colon = text ? strrchr(text, ':') : NULL;
    int64_t number = 0;
    if (!colon || colon == text || !parse_int(colon + 1, 1, UINT16_MAX, &number))
        return false;
    size_t brackets = *text == '[' && colon[-1] == ']';
    *host = arena_strndup(arena, text + brackets, (size_t)(colon - text) - (2 * brackets));
    *port = (int)number;
    return true;
}
