/* Reads JSON through cJSON. The getters accept a NULL object, and treat a member of the wrong type as
 * missing; a caller that must tell those apart looks at json_get itself. */
#pragma once

#include "base/error.h"
#include "base/ids.h"

#include <cJSON.h>

/* Past this a double no longer holds every whole number. */
#define JSON_MOST_EXACT 0x1p53

/* In one document. Each takes about 80 bytes, and a frame of 2,000,000 partitions has 24 million. */
#define JSON_MOST_VALUES 64000000

/* Parses the document that `text` starts with. `*end` is where that ends, or where the flaw is. On failure
 * `*limit` says which limit it breaks, or is NULL if it is not JSON. */
cJSON *json_parse_start(const char *text, size_t length, const char **end, const char **limit);
/* Parses one whole document, after any byte-order mark. The caller frees it with cJSON_Delete.
 * Fails with STATUS_BAD_INPUT, naming `source` and the line. */
cJSON *json_parse(const char *text, size_t length, const char *source, Error *error);

const cJSON *json_get(const cJSON *object, const char *key);
/* NULL if missing. The string belongs to the tree. */
const char *json_get_string(const cJSON *object, const char *key);
bool json_get_bool(const cJSON *object, const char *key);
/* UNKNOWN if missing, negative or not a whole number. */
int64_t json_get_known(const cJSON *object, const char *key);
/* The same for a node id, partition index or epoch: UNKNOWN too if it does not fit. */
int32_t json_get_id(const cJSON *object, const char *key);
/* Copies into the arena, leaving out elements of another type. */
IdList json_get_ids(Arena *arena, const cJSON *object, const char *key);
StringList json_get_strings(Arena *arena, const cJSON *object, const char *key);

/* json_get_known, for a value rather than a member. */
int64_t json_as_known(const cJSON *value);

/* Whether a crash explains why a document does not parse: it is never closed, or it has zero bytes. */
bool json_is_cut_short(const char *text, size_t length);

/* To be called before there are threads. Without it, a document for which memory runs out reads as damaged.
 */
void json_die_without_memory(void);
