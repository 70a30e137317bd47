/* Timestamps as logs write them. A zone is skipped, not applied: times stay as the operator sees them. */
#pragma once

#include "base/base.h"

/* The bits of a stamp's form. Stamps of different forms may be in different zones. */
enum {
    FORM_ISO = 1 << 0, /* with a T */
    FORM_UTC = 1 << 1,
    FORM_OFFSET = 1 << 2,
    FORM_FIELD = 1 << 3,     /* of a JSON record, or of librdkafka's line */
    FORM_LEVELLED = 1 << 4,  /* the line has a level too, which the JVM's own lines lack */
    FORM_COLLECTED = 1 << 5, /* not the writer's, but that of what collected the line */
};

/* Reads one that starts at `text`, and returns what follows it, or NULL. With no year it falls in 1970. */
const char *stamp_read(const char *text, int64_t *time);
/* How the stamp that stamp_read found between these two is written. */
uint32_t stamp_form(const char *text, const char *end);
/* False for UNKNOWN. */
bool stamp_has_year(int64_t time);
/* Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size. Or UNKNOWN. */
int64_t stamp_from_epoch(double number);
