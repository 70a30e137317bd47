/* Gathers the connection's entries from wherever the options point, and reads them. Private to src/config. */
#pragma once

#include "config/settings.h"

/* Fails with STATUS_BAD_INPUT, leaving what could be read. */
bool gather_connection(Settings *settings, Error *error);
