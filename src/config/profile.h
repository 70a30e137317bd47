/* Named clusters, in $XDG_CONFIG_HOME/kmedic/config.yaml. */
#pragma once

#include "base/error.h"
#include "config/entry.h"

#define PROFILE_FORMAT 1

typedef struct Profile {
    SettingEntries options; /* by the names of the command line's options; paths are absolute */
    SettingEntries entries; /* its brokers, and its `set` map */
} Profile;

/* Everything lives in the arena. Fails with STATUS_BAD_INPUT, naming the line. A mistake within another
 * profile does not count. */
bool profile_read(Arena *arena, const char *name, Profile *profile, Error *error);
/* In the arena. None if the file is missing or cannot be read. */
StringList profile_names(Arena *arena);
