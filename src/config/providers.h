/* References to values that are kept elsewhere, in the syntax of Kafka's config providers:
 * ${env:NAME}, ${file:PATH:KEY} and ${directory:FOLDER:NAME}, and kmedic's ${file:PATH} and ${command:LINE}.
 */
#pragma once

#include "base/error.h"
#include "config/entry.h"

/* Replaces the references in the entry's value. `entries` may give providers other names, with
 * config.providers. A reference that cannot be followed stays, and the first is told, as STATUS_BAD_INPUT. */
bool providers_resolve(Arena *arena, const SettingEntries *entries, SettingEntry *entry, Error *error);
/* Whether the value is one reference to a variable or a file, and so holds no secret itself. */
bool providers_only_points(const char *value);
