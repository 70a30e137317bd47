/* The console: the full-screen face of kmedic. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

/* Takes over the terminal on standard input and output, which the caller has checked are one, until the
 * operator quits, a signal asks it to, or the terminal goes away. A cluster that does not answer is shown,
 * and is no failure. Fails, with the terminal as it was found, if a runbook or an input file is bad
 * (STATUS_BAD_INPUT) or the terminal cannot be driven (STATUS_FAILED). */
bool console_run(const Settings *settings, Error *error);
