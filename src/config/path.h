/* Paths as settings give them. The results live in the arena. */
#pragma once

#include "base/arena.h"

/* A relative path starts at `folder`, or with NULL at the working folder, and ~/ is the home folder.
 * NULL and "-" stay as they are. */
const char *path_absolute(Arena *arena, const char *folder, const char *path);
/* `name` in the folder that an XDG variable names, or else in its default under the home folder.
 * NULL if there is neither. */
const char *path_in_xdg(Arena *arena, const char *variable, const char *under_home, const char *name);
/* The path of a file: URL. NULL for any other text. */
const char *path_of_url(Arena *arena, const char *url);
