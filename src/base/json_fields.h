/* Strict readers for the members of a frame, private to recordings. A member may be missing or null, and is
 * then unknown; one of the wrong kind is a flaw. After a flaw they go on, returning harmless values. */
#pragma once

#include "sources/recording/frame.h"

typedef struct Fields {
    Arena *arena; /* for what is returned */
    Error *error; /* the first flaw */
    bool flawed;
} Fields;

void fields_flaw(Fields *fields, const char *format, ...) PRINTF_LIKE(2, 3);

/* These take a value, which may be NULL, and the name that it has in messages. */
int64_t element_number(Fields *fields, const cJSON *value, const char *name, int64_t most);
IdList element_ids(Fields *fields, Arena *arena, const cJSON *value, const char *name);

int64_t field_number(Fields *fields, const cJSON *object, const char *key);
int32_t field_id(Fields *fields, const cJSON *object, const char *key);
bool field_flag(Fields *fields, const cJSON *object, const char *key);
const char *field_text(Fields *fields, const cJSON *object, const char *key);
IdList field_ids(Fields *fields, const cJSON *object, const char *key);
Uuid field_uuid(Fields *fields, const cJSON *object, const char *key);
const cJSON *field_array(Fields *fields, const cJSON *object, const char *key);
const cJSON *field_object(Fields *fields, const cJSON *object, const char *key);

/* Here a missing member is a flaw too. */
int32_t field_needed_id(Fields *fields, const cJSON *object, const char *key);
const char *field_needed_text(Fields *fields, const cJSON *object, const char *key);
/* Its place among the words. */
int field_word(Fields *fields, const cJSON *object, const char *key, EnumNames words);
