#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(Error *error, Status status, const char *format, ...)
{
    if (!error)
        return;
    Error next = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
}
