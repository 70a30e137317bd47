#include "base/json_read.h"

#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size)
{
    return xrealloc(NULL, size);
}

void json_die_without_memory(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate, free});
}

static size_t line_at(const char *text, const char *position)
{
    size_t line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

#define QUOTED(number) #number
#define TEXT_OF(number) QUOTED(number)

/* Steps over a string, if one starts here. */
static const char *past_string(const char *at, const char *end)
{
    while (at < end && *at == '"') {
        for (at++; at < end && *at != '"'; at++)
            at += *at == '\\' && at + 1 < end;
        at += at < end;
    }
    return at;
}

bool json_is_cut_short(const char *text, size_t length)
{
    if (memchr(text, '\0', length))
        return true;
    const char *end = text + length;
    size_t depth = 0;
    for (const char *at = text; (at = past_string(at, end)) < end; at++) {
        depth += *at == '[' || *at == '{';
        if ((*at == ']' || *at == '}') && depth-- <= 1)
            return false;
    }
    return true;
}

/* The limit that the first document in the text breaks, or NULL. */
static const char *limit_broken(const char *at, const char *end)
{
    size_t depth = 0, values = 0;
    for (; (at = past_string(at, end)) < end; at++) {
        bool opens = *at == '[' || *at == '{';
        if ((*at == ']' || *at == '}') && depth-- <= 1)
            break;
        if (opens && ++depth > CJSON_NESTING_LIMIT)
            return "the JSON is nested deeper than the limit of " TEXT_OF(CJSON_NESTING_LIMIT);
        if ((opens || *at == ',') && ++values > JSON_MOST_VALUES)
            return "the JSON has more values than the limit of " TEXT_OF(JSON_MOST_VALUES);
    }
    return NULL;
}

cJSON *json_parse_start(const char *text, size_t length, const char **end, const char **limit)
{
    *end = text;
    /* A shorter text cannot have too many values, and cJSON itself stops at too deep a one. */
    *limit = length / 2 >= JSON_MOST_VALUES ? limit_broken(text, text + length) : NULL;
    if (*limit)
        return NULL;
    cJSON *document = cJSON_ParseWithLengthOpts(text, length, end, false);
    if (!document)
        *limit = limit_broken(text, MIN_OF(*end + 1, text + length));
    return document;
}

cJSON *json_parse(const char *text, size_t length, const char *source, Error *error)
{
    const char *last = text + length, *end, *limit;
    cJSON *document = json_parse_start(text, length, &end, &limit);
    while (document && end < last && *end && strchr(" \t\r\n", *end))
        end++;
    if (document && end == last)
        return document;

    const char *problem = document ? "text after the end of the JSON" : limit ? limit : "not valid JSON";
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
    if (!cJSON_IsNumber(value) || !(value->valuedouble >= 0 && value->valuedouble <= JSON_MOST_EXACT))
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
