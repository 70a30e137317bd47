#include "base/text.h"

#include <ctype.h>
#include <string.h>

uint32_t text_next(const char **at)
{
    static const uint32_t least_for_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*at)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return TEXT_INVALID;

    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t character = bytes[0] & (0xffU >> (length + 1));
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return TEXT_INVALID;
        character = character << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < least_for_length[length] || character > 0x10ffff || surrogate)
        return TEXT_INVALID;
    *at += length - 1;
    return character;
}

bool text_is_unsafe(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0x00, 0x1f},       /* C0 controls */
        {0x7f, 0x9f},       /* DEL and C1 controls */
        {0x061c, 0x061c},   /* the Arabic letter mark */
        {0x200b, 0x200f},   /* zero-width characters and direction marks */
        {0x2028, 0x202e},   /* line separators and direction overrides */
        {0x2060, 0x206f},   /* invisible operators and direction isolates */
        {0xfeff, 0xfeff},   /* the byte-order mark */
        {0xe0000, 0xe007f}, /* tags */
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1])
            return true;
    return character == TEXT_INVALID;
}

static void put_visibly(Buf *out, uint32_t character, char first_byte)
{
    if (character == '\n')
        buf_puts(out, "\\n");
    else if (character == '\r')
        buf_puts(out, "\\r");
    else if (character == '\t')
        buf_puts(out, "\\t");
    else if (character < 0x80 || character == TEXT_INVALID)
        buf_printf(out, "\\x%02x", (unsigned char)first_byte);
    else
        buf_printf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
}

void text_escape(Buf *out, const char *text)
{
    const char *safe_from = text;
    while (*text) {
        const char *start = text;
        uint32_t character = text_next(&text);
        if (!text_is_unsafe(character))
            continue;
        buf_append(out, safe_from, (size_t)(start - safe_from));
        put_visibly(out, character, *start);
        safe_from = text;
    }
    buf_append(out, safe_from, (size_t)(text - safe_from));
}

static bool is_markdown(const char *text, const char *at)
{
    if (strchr("\\`*_[]<>|~&#$", *at))
        return true;
    /* These make a link of a bare address. */
    if (*at == '@' || text_starts_with(at, "://") ||
        (*at == '.' && at - text >= 3 && !strncasecmp(at - 3, "www", 3)))
        return true;
    /* These open a list or underline a heading, but only at the start of a line. */
    const char *first = text + strspn(text, " ");
    if (at == first)
        return strchr("-+=", *at) != NULL;
    return at == first + strspn(first, "0123456789") && strchr(".)", *at) && (at[1] == ' ' || !at[1]);
}

void text_markdown(Buf *out, const char *text)
{
    Buf visible = {0};
    text_escape(&visible, text);
    const char *escaped = buf_text(&visible);
    for (const char *at = escaped; *at; at++) {
        if (is_markdown(escaped, at))
            buf_putc(out, '\\');
        buf_putc(out, *at);
    }
    buf_free(&visible);
}

static bool has_unsafe(const char *text)
{
    while (*text)
        if (text_is_unsafe(text_next(&text)))
            return true;
    return false;
}

static bool is_bare_word(const char *text)
{
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at >= 0x80 || !(isalnum((unsigned char)*at) || strchr("_-.,:/=+@%", *at)))
            return false;
    return *text != '\0';
}

void text_shell_word(Buf *out, const char *text)
{
    if (is_bare_word(text)) {
        buf_puts(out, text);
        return;
    }
    /* $'...' spells the exact bytes without putting a control character on the screen. */
    bool spelled = has_unsafe(text);
    buf_puts(out, spelled ? "$'" : "'");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (spelled && (*at < 0x20 || *at >= 0x7f || *at == '\'' || *at == '\\'))
            buf_printf(out, "\\%03o", *at);
        else if (*at == '\'')
            buf_puts(out, "'\\''");
        else
            buf_putc(out, (char)*at);
    }
    buf_putc(out, '\'');
}

void text_percent_encode(Buf *out, const char *text, const char *kept)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buf_printf(out, (*at < 0x80 && isalnum(*at)) || strchr(kept, *at) ? "%c" : "%%%02X", *at);
}

uint32_t text_hash(const char *text, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return hash;
}

bool text_contains(const char *text, const char *part)
{
    return strcasestr(text, part) != NULL;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n\v\f")] == '\0';
}
