/* Strict readers for values that people type. Each takes the whole text or fails. */
#pragma once

#include "base/error.h"
#include "base/ids.h"

/* A decimal integer within [least, most]. False for NULL. */
bool parse_int(const char *text, int64_t least, int64_t most, int64_t *value);
/* A positive decimal number, such as "2" or "0.5", as milliseconds; at most a year. */
bool parse_seconds(const char *text, int64_t *milliseconds);
/* Bytes a second: 50000000, 50MB, 48MiB, 1.5GB/s. Fails with STATUS_BAD_INPUT. */
bool parse_rate(const char *text, int64_t *rate, Error *error);
/* A time on the wall clock: 2026-04-10T03:06:11Z or a shorter form of it, which is local without a zone; the
 * last 03:06 before `now`; 90m, 3h or 2d before it; or seconds or milliseconds since 1970. Fails with
 * STATUS_BAD_INPUT. */
bool parse_time(const char *text, int64_t now, int64_t *time, Error *error);
/* Distinct node ids, separated by commas. Fails with STATUS_BAD_INPUT. */
bool parse_ids(Arena *arena, const char *text, IdList *list, Error *error);
