/* Cutting a setting's value into parts. The results live in the arena. */
#pragma once

#include "base/arena.h"

/* The first `length` bytes, without the white space around them. */
const char *words_trim(Arena *arena, const char *text, size_t length);
/* The trimmed parts between any of the separators. Empty ones are left out. */
StringList words_split(Arena *arena, const char *text, const char *separators);
/* What follows the prefix, or NULL if the text does not start with it. */
const char *words_after(const char *text, const char *prefix);
/* A Java class without its package, which differs between releases and in shaded jars. */
const char *words_class_name(const char *qualified);
