/* The system properties that Kafka's scripts give to Java, from KAFKA_OPTS and its kin. */
#pragma once

#include "base/arena.h"

/* The value of -Dname=value, which may be secret. NULL if it is not set, or empty. */
const char *jvm_property(Arena *arena, const char *name);
/* The same, for a property whose empty value means something. */
const char *jvm_property_or_empty(Arena *arena, const char *name);
/* Replaces ${name} as Java does in a JAAS file. A name that is not known stays. */
const char *jvm_expand(Arena *arena, const char *text);
