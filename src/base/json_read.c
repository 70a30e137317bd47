#include "base/json_read.h"

#include <string.h>

static size_t line_at(const char *text, const char *position)
{
    size_t line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

cJSON *json_parse(const char *text, size_t length, const char *source, Error *error)
{
    const char *limit = text + length, *end = text;
    cJSON *document = cJSON_ParseWithLengthOpts(text, length, &end, false);
    while (document && end < limit && *end && strchr(" \t\r\n", *end))
        end++;
    if (document && end == limit)
        return document;

    const char *problem = document ? "text after the end of the JSON" : "not valid JSON";
    error_set(error, STATUS_BAD_INPUT, "%s:%zu: %s", source, line_at(text, end),
              length ? problem : "it is empty");
    cJSON_Delete(document);
    return NULL;
}

const cJSON *json_get(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_get_string(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_get(object, key));
}

bool json_get_bool(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

int64_t json_as_known(const cJSON *value)
{
    /* Past 2^53 a double no longer holds every whole number. */
    if (!cJSON_IsNumber(value) || !(value->valuedouble >= 0 && value->valuedouble <= 0x1p53))
        return UNKNOWN;
    int64_t whole = (int64_t)value->valuedouble;
    return (double)whole == value->valuedouble ? whole : UNKNOWN;
}

int64_t json_get_known(const cJSON *object, const char *key)
{
    return json_as_known(json_get(object, key));
}

static int32_t as_id(const cJSON *value)
{
    int64_t id = json_as_known(value);
    return id <= INT32_MAX ? (int32_t)id : UNKNOWN;
}

int32_t json_get_id(const cJSON *object, const char *key)
{
    return as_id(json_get(object, key));
}

IdList json_get_ids(Arena *arena, const cJSON *object, const char *key)
{
    const cJSON *array = json_get(object, key), *element;
    int32_t *ids = ARENA_ARRAY(arena, int32_t, (size_t)cJSON_GetArraySize(array));
    size_t count = 0;
    cJSON_ArrayForEach (element, array)
        if (as_id(element) != UNKNOWN)
            ids[count++] = as_id(element);
    return (IdList){ids, count};
}

StringList json_get_strings(Arena *arena, const cJSON *object, const char *key)
{
    StringList strings = {0};
    const cJSON *array = json_get(object, key), *element;
    cJSON_ArrayForEach (element, array)
        if (cJSON_IsString(element))
            LIST_ADD(arena, strings, arena_strdup(arena, element->valuestring));
    return strings;
}
