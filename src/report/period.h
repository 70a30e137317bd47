/* Narrows a report to the period that was asked for. */
#pragma once

#include "report/report.h"

/* For a report that holds the whole journal. Drops the earlier causes and events, and fills in the rest of
 * the period. */
void report_set_period(Report *report, int64_t since);
