#include "base/json_fields.h"

#include "base/buf.h"
#include "base/text.h"

void fields_flaw(Fields *fields, const char *format, ...)
{
    if (fields->flawed)
        return;
    fields->flawed = true;
    Buf text = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    error_set(fields->error, STATUS_BAD_INPUT, "%s", buf_text(&text));
    buf_free(&text);
}

static const cJSON *expect(Fields *fields, const cJSON *value, const char *name,
                           cJSON_bool (*is_kind)(const cJSON *), const char *kind)
{
    if (!value || cJSON_IsNull(value))
        return NULL;
    if (is_kind(value))
        return value;
    fields_flaw(fields, "\"%s\" is not %s", name, kind);
    return NULL;
}

static const cJSON *member(Fields *fields, const cJSON *object, const char *key)
{
    if (object && !cJSON_IsObject(object))
        fields_flaw(fields, "what should hold \"%s\" is not an object", key);
    return json_get(object, key);
}

int64_t element_number(Fields *fields, const cJSON *value, const char *name, int64_t most)
{
    if (!expect(fields, value, name, cJSON_IsNumber, "a number"))
        return UNKNOWN;
    int64_t number = json_as_known(value);
    if (number != UNKNOWN && number <= most)
        return number;
    fields_flaw(fields, "\"%s\" is negative, too large or not whole", name);
    return UNKNOWN;
}

IdList element_ids(Fields *fields, Arena *arena, const cJSON *value, const char *name)
{
    const cJSON *element, *array = expect(fields, value, name, cJSON_IsArray, "a list");
    size_t count = 0, length = (size_t)cJSON_GetArraySize(array);
    if (length > MOST_IDS)
        fields_flaw(fields, "\"%s\" is longer than the limit of %d", name, MOST_IDS);
    if (!length || fields->flawed)
        return (IdList){0};
    int32_t *ids = ARENA_ARRAY(arena, int32_t, length);
    cJSON_ArrayForEach (element, array)
        if ((ids[count++] = (int32_t)element_number(fields, element, name, INT32_MAX)) == UNKNOWN)
            fields_flaw(fields, "\"%s\" holds a null", name);
    return (IdList){ids, count};
}

int64_t field_number(Fields *fields, const cJSON *object, const char *key)
{
    return element_number(fields, member(fields, object, key), key, INT64_MAX);
}

int32_t field_id(Fields *fields, const cJSON *object, const char *key)
{
    return (int32_t)element_number(fields, member(fields, object, key), key, INT32_MAX);
}

bool field_flag(Fields *fields, const cJSON *object, const char *key)
{
    return cJSON_IsTrue(expect(fields, member(fields, object, key), key, cJSON_IsBool, "true or false"));
}

const char *field_text(Fields *fields, const cJSON *object, const char *key)
{
    const cJSON *value = expect(fields, member(fields, object, key), key, cJSON_IsString, "a string");
    return value ? arena_strdup(fields->arena, value->valuestring) : NULL;
}

IdList field_ids(Fields *fields, const cJSON *object, const char *key)
{
    return element_ids(fields, fields->arena, member(fields, object, key), key);
}

Uuid field_uuid(Fields *fields, const cJSON *object, const char *key)
{
    Uuid id;
    const char *text = field_text(fields, object, key);
    if (!uuid_parse(text, &id) && text)
        fields_flaw(fields, "\"%s\" is not a topic id", text);
    return id;
}

const cJSON *field_array(Fields *fields, const cJSON *object, const char *key)
{
    return expect(fields, member(fields, object, key), key, cJSON_IsArray, "a list");
}

const cJSON *field_object(Fields *fields, const cJSON *object, const char *key)
{
    return expect(fields, member(fields, object, key), key, cJSON_IsObject, "an object");
}

int32_t field_needed_id(Fields *fields, const cJSON *object, const char *key)
{
    int32_t id = field_id(fields, object, key);
    if (id == UNKNOWN)
        fields_flaw(fields, "\"%s\" is missing", key);
    return id;
}

const char *field_needed_text(Fields *fields, const cJSON *object, const char *key)
{
    const char *text = field_text(fields, object, key);
    if (!text)
        fields_flaw(fields, "\"%s\" is missing", key);
    return text ? text : "";
}

int field_word(Fields *fields, const cJSON *object, const char *key, EnumNames words)
{
    const char *word = field_needed_text(fields, object, key);
    for (size_t i = 0; i < words.count; i++)
        if (text_equal(words.names[i], word))
            return (int)i;
    fields_flaw(fields, "\"%s\" cannot be \"%s\"", key, word);
    return 0;
}
