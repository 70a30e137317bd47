/* Writes JSON straight into a buffer. cJSON reads what kmedic is given, but a tree for 200,000 partitions
 * costs too much to build, its doubles round large offsets, and it lets terminal controls through.
 *
 * Each function takes the member's key, or NULL for an array's element and for the document itself. */
#pragma once

#include "base/buf.h"
#include "base/ids.h"

/* Zeroed, it is ready. Its owner frees `out`. */
typedef struct JsonWriter {
    Buf out;
    bool pretty; /* a line for each member, down to the rows of a top-level array */
    bool needs_comma;
    int depth;
} JsonWriter;

void json_begin_object(JsonWriter *json, const char *key);
void json_end_object(JsonWriter *json);
void json_begin_array(JsonWriter *json, const char *key);
void json_end_array(JsonWriter *json);

void json_put_null(JsonWriter *json, const char *key);
void json_put_bool(JsonWriter *json, const char *key, bool value);
void json_put_int(JsonWriter *json, const char *key, int64_t value);
/* A negative value is UNKNOWN or NO_NODE, and is written as null. */
void json_put_known(JsonWriter *json, const char *key, int64_t value);
/* NULL is written as null, and a byte that is not UTF-8 as U+FFFD. */
void json_put_string(JsonWriter *json, const char *key, const char *value);
void json_put_strings(JsonWriter *json, const char *key, const StringList *values);
void json_put_ids(JsonWriter *json, const char *key, IdList ids);
