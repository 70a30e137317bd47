#include "logs/quote.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define MASK "[hidden]"

static bool is_in_key(char c)
{
    return isalnum((unsigned char)c) || c == '.' || c == '_' || c == '-';
}

static bool names_secret(const char *key, size_t length)
{
    static const char *const endings[] = {"password", "passwd",      "pwd",        "secret",    "token",
                                          "key",      "credentials", "passphrase", "user.info", "hmac"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length >= ending && strncasecmp(key + length - ending, endings[i], ending) == 0)
            return !(length == 3 && *key != 'p') && strncmp(key, "voted", strlen("voted")) != 0 &&
                   strncasecmp(key, "apikey", length) != 0;
    }
    /* PLAIN's JAAS entry lists its users as user_NAME="password". */
    return strncmp(key, "user_", strlen("user_")) == 0;
}

static const char *value_end(const char *value)
{
    bool escaped = value[0] == '\\' && value[1] == '"';
    char quote = value[escaped];
    if (quote != '"' && quote != '\'')
        return value + strcspn(value, " \n");
    const char *at = value + escaped + 1;
    while (*at && *at != '\n' && *at != quote)
        at += !escaped && at[0] == '\\' && at[1] == quote ? 2 : 1;
    return at + (*at == quote);
}

/* Where the secret that this word introduces starts, or NULL. */
static const char *secret_after(const char *word, const char *end, const char **secret_end)
{
    size_t length = (size_t)(end - word);
    const char *value = end;
    if (strncmp(end, "://", 3) == 0) {
        size_t authority = strcspn(end + 3, " /\n");
        *secret_end = memrchr(end + 3, '@', authority);
        value = *secret_end ? memchr(end + 3, ':', (size_t)(*secret_end - end - 3)) : NULL;
        return value ? value + 1 : NULL;
    }
    bool scheme =
        (length == 6 && strncmp(word, "Bearer ", 7) == 0) || (length == 5 && strncmp(word, "Basic ", 6) == 0);
    if (!scheme) {
        value += strspn(value, "\\\"' ");
        if ((*value != '=' && *value != ':') || !names_secret(word, length))
            return NULL;
    }
    value += 1 + strspn(value + 1, " ");
    *secret_end = value_end(value);
    return *secret_end > value ? value : NULL;
}

void quote_line(Buf *out, const char *text)
{
    size_t start = out->length, limit = start + LONGEST_QUOTE;
    const char *at = text;
    while (*at && *at != '\n' && out->length <= limit) {
        const char *end = at + 1, *secret_end = NULL;
        while (is_in_key(*at) && is_in_key(*end))
            end++;
        const char *secret = is_in_key(*at) ? secret_after(at, end, &secret_end) : NULL;
        buf_append(out, at, (size_t)((secret ? secret : end) - at));
        if (secret)
            buf_puts(out, MASK);
        at = secret ? secret_end : end;
    }
    bool cut = out->length > limit;
    size_t length = MIN_OF(out->length, limit);
    while (length > start && (out->data[length - 1] == ' ' || (cut && (out->data[length] & 0xC0) == 0x80)))
        length--;
    out->length = length;
    buf_puts(out, cut ? "..." : "");
}

const char *quote_in(Arena *arena, const char *text)
{
    Buf out = {0};
    quote_line(&out, text);
    return buf_finish(&out, arena);
}
