#include "base/json_write.h"

#include "base/text.h"

#include <string.h>

enum {
    DEEPEST_BROKEN_LEVEL = 2,
};

static void put_escaped(Buf *out, uint32_t character)
{
    if (character == '"' || character == '\\')
        buf_printf(out, "\\%c", (char)character);
    else if (character == '\n')
        buf_puts(out, "\\n");
    else if (character == TEXT_INVALID)
        buf_puts(out, "\\ufffd");
    else if (character > 0xffff)
        buf_printf(out, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10), 0xdc00 + (character & 0x3ff));
    else
        buf_printf(out, "\\u%04x", character);
}

static const char *past_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return text;
}

static void put_with_escapes(Buf *out, const char *text)
{
    buf_putc(out, '"');
    const char *plain_from = text;
    while (*text) {
        const char *start = text;
        uint32_t character = text_next(&text);
        if (character != '"' && character != '\\' && !text_is_unsafe(character))
            continue;
        buf_append(out, plain_from, (size_t)(start - plain_from));
        put_escaped(out, character);
        plain_from = text;
    }
    buf_append(out, plain_from, (size_t)(text - plain_from));
    buf_putc(out, '"');
}

static void put_quoted(Buf *out, const char *text)
{
    size_t length = (size_t)(past_plain_ascii(text) - text);
    if (text[length]) {
        put_with_escapes(out, text);
        return;
    }
    char *room = buf_reserve(out, length + 2);
    room[0] = room[length + 1] = '"';
    memcpy(room + 1, text, length);
    buf_commit(out, length + 2);
}

static bool breaks_lines(const JsonWriter *json)
{
    return json->pretty && json->depth > 0 && json->depth <= DEEPEST_BROKEN_LEVEL;
}

static void new_line(JsonWriter *json, int depth)
{
    buf_putc(&json->out, '\n');
    for (int i = 0; i < depth; i++)
        buf_puts(&json->out, "  ");
}

static void begin_value(JsonWriter *json, const char *key)
{
    if (json->needs_comma)
        buf_putc(&json->out, ',');
    if (breaks_lines(json))
        new_line(json, json->depth);
    else if (json->pretty && json->needs_comma)
        buf_putc(&json->out, ' ');
    if (key) {
        put_quoted(&json->out, key);
        buf_putc(&json->out, ':');
        if (json->pretty)
            buf_putc(&json->out, ' ');
    }
    json->needs_comma = true;
}

static void begin(JsonWriter *json, const char *key, char bracket)
{
    begin_value(json, key);
    buf_putc(&json->out, bracket);
    json->depth++;
    json->needs_comma = false;
}

static void end(JsonWriter *json, char bracket)
{
    if (json->needs_comma && breaks_lines(json))
        new_line(json, json->depth - 1);
    buf_putc(&json->out, bracket);
    json->needs_comma = --json->depth > 0;
}

void json_begin_object(JsonWriter *json, const char *key)
{
    begin(json, key, '{');
}

void json_end_object(JsonWriter *json)
{
    end(json, '}');
}

void json_begin_array(JsonWriter *json, const char *key)
{
    begin(json, key, '[');
}

void json_end_array(JsonWriter *json)
{
    end(json, ']');
}

void json_put_null(JsonWriter *json, const char *key)
{
    begin_value(json, key);
    buf_puts(&json->out, "null");
}

void json_put_bool(JsonWriter *json, const char *key, bool value)
{
    begin_value(json, key);
    buf_puts(&json->out, value ? "true" : "false");
}

void json_put_int(JsonWriter *json, const char *key, int64_t value)
{
    char digits[24];
    char *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    begin_value(json, key);
    buf_append(&json->out, first, (size_t)(digits + sizeof digits - first));
}

void json_put_known(JsonWriter *json, const char *key, int64_t value)
{
    if (value < 0)
        json_put_null(json, key);
    else
        json_put_int(json, key, value);
}

void json_put_string(JsonWriter *json, const char *key, const char *value)
{
    if (!value) {
        json_put_null(json, key);
        return;
    }
    begin_value(json, key);
    put_quoted(&json->out, value);
}

void json_put_strings(JsonWriter *json, const char *key, const StringList *values)
{
    json_begin_array(json, key);
    FOR_EACH (const char *, value, *values)
        json_put_string(json, NULL, *value);
    json_end_array(json);
}

void json_put_ids(JsonWriter *json, const char *key, IdList ids)
{
    json_begin_array(json, key);
    FOR_EACH_ID (id, ids)
        json_put_int(json, NULL, id);
    json_end_array(json);
}
