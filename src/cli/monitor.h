/* The conventions of Nagios and the monitoring systems that follow it. */
#pragma once

#include "base/buf.h"

/* The values are the exit statuses. */
typedef enum CheckStatus {
    CHECK_OK,
    CHECK_WARNING,
    CHECK_CRITICAL,
    CHECK_UNKNOWN,
} CheckStatus;

/* "OK", "WARNING", "CRITICAL" or "UNKNOWN". */
const char *monitor_word(CheckStatus status);
/* "KAFKA WARNING - text", gated, and with no newline, so that figures can follow. */
void monitor_line(Buf *out, CheckStatus status, const char *text);
