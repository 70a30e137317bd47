/* The few definitions that every layer shares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A count, offset, size, epoch or time that was not learned. Never shown as a number. */
#define UNKNOWN (-1)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
