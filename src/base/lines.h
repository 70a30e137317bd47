/* Reads a file of any size line by line, from any offset, and holds little more than one line of it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

/* Set `fd` and `name`, and end with lines_close, which closes the file. For text that is in memory already,
 * set `fd` to -1 and hand the text over as `window`. */
typedef struct Lines {
    int fd;
    const char *name; /* for messages */
    Buf window;
    off_t window_at;
} Lines;

typedef struct FileLine {
    const char *text; /* lasts until the next read; NULL at the end of the file */
    size_t length;    /* without the newline */
    bool ended;       /* by a newline, which the last line may lack */
    off_t next;       /* where the following line starts */
} FileLine;

/* The line that starts at `offset`. Fails with `status`, also for a line of more than 1 GiB. */
bool lines_read(Lines *lines, off_t offset, FileLine *line, Status status, Error *error);
void lines_close(Lines *lines);
