/* The little that a client needs of JSON Web Tokens. Checking a signature is the broker's work. */
#pragma once

#include "config/security.h"

/* A token with no signature, issued at `now`. */
const char *jwt_unsecured(Arena *arena, const UnsecuredToken *wanted, int64_t now);
/* On clock_wall. UNKNOWN if the token is not a JWT, or does not say. */
int64_t jwt_expiry(const char *token);
