/* Kafka's topic and directory ids. All zeroes means that there is none, or that it is not known. */
#pragma once

#include "base/format.h"

typedef struct Uuid {
    uint8_t bytes[16];
} Uuid;

bool uuid_known(Uuid id);
bool uuid_equal(Uuid a, Uuid b);
/* True only if both are known and they differ. */
bool uuid_conflict(Uuid a, Uuid b);
/* Kafka's spelling: 22 characters of URL-safe Base64. */
ShortText uuid_format(Uuid id);
/* False, with `id` zeroed, if the text is NULL or not in that spelling. */
bool uuid_parse(const char *text, Uuid *id);
