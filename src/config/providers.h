/* References to values that are kept elsewhere, in the syntax of Kafka's config providers:
 * ${env:NAME}, ${file:PATH:KEY} and ${directory:FOLDER:NAME}, and kmedic's ${file:PATH} and ${command:LINE}.
 *
 * A profile and -X may use them all. A client file reaches only what it would in Java: the providers that
 * config.providers declares, within their limits. */
#pragma once

#include "base/error.h"
#include "config/entry.h"

/* Replaces the references in the entry's value; `entries` hold the declarations. A reference that cannot be
 * followed stays, and the first is told, as STATUS_BAD_INPUT. Text that only lacks its declaration stays too,
 * with a warning. */
bool providers_resolve(Arena *arena, const SettingEntries *entries, SettingEntry *entry, StringList *warnings,
                       Error *error);
/* The variable that a reference at the start of `text` names, or NULL. It need not be one that is allowed. */
const char *providers_variable(Arena *arena, const SettingEntries *entries, const char *text);
/* Whether the value is one reference to a variable or a file, and so holds no secret itself. */
bool providers_only_points(const char *value);
