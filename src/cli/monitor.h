/* The conventions of Nagios and the monitoring systems that follow it. */
#pragma once

#include "findings/findings.h"

/* "KAFKA WARNING - text", gated, and with no newline, so that figures can follow. */
void monitor_line(Buf *out, ClusterVerdict verdict, const char *text);
