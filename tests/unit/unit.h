/* cmocka, with the headers that it needs first, and the assertions that kmedic's tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/format.h"

/* A test that main does not list would never run. */
#pragma GCC diagnostic error "-Wunused-function"
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ids(list, wanted) assert_string_equal(fmt_ids(list).text, wanted)

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        if (!strstr(text, part))                                                                             \
            fail_msg("\"%s\" is not in \"%s\"", part, text);                                                 \
    } while (0)
