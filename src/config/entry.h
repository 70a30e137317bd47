/* One key and value as a person gave it, before anything is made of it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* The two clients share most keys, but not all of their meanings and defaults. */
typedef enum Dialect {
    DIALECT_JAVA,
    DIALECT_LIBRDKAFKA,
} Dialect;

typedef struct SettingEntry {
    const char *key;
    const char *value;  /* may be secret */
    const char *origin; /* for messages: "client.properties:7" or "-X" */
    const char *folder; /* where a relative path starts; NULL: the working folder */
    Dialect dialect;
    /* It was written for kmedic, in a profile or with -X, so it may name a command or any local secret. */
    bool may_run;
    bool garbled; /* its line looks like UTF-8, and was read as ISO 8859-1 */
    bool settled; /* it was needed, so its ${...} references have been replaced */
} SettingEntry;

/* Of two entries with one key, the later counts. */
typedef LIST(SettingEntry) SettingEntries;

/* Adds "KEY=VALUE", as -X gives it. Fails with STATUS_BAD_INPUT, without quoting it. */
bool entries_assign(Arena *arena, const char *assignment, SettingEntries *entries, Error *error);
/* NULL if there is none. */
SettingEntry *entries_find(const SettingEntries *entries, const char *key);
/* As much of a key or value as a message may quote: its first word. What follows may be a password that
 * strayed onto the line. */
const char *entry_quotable(Arena *arena, const char *text);
