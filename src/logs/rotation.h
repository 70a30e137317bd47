/* Rotated files are read as the one log that they were: the oldest first, and into the same counts. */
#pragma once

#include "logs/reader.h"

/* Gives each reader that has not started its `earlier` one. It reads the start of the files whose names
 * differ only by a rotation's number or date. */
void rotation_link(LogReader *const *readers, size_t count);
/* Once `earlier` is at its end: closes it and takes over its counts, unless their times overlap, as those of
 * two nodes do. Either way the reader has no `earlier` after this. */
void rotation_continue(LogReader *reader);
