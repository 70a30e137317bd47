/* The rows above the panes: how bad it is, of which cluster, how complete the data is, and what is running.
 */
#pragma once

#include "ui/data.h"
#include "ui/term/line.h"

/* The most important row first. */
LineList header_lines(const ConsoleData *data, Arena *arena, int width);
