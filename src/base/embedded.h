/* Data files that the build compiles into the binary. */
#pragma once

#include <stddef.h>

typedef struct EmbeddedFile {
    const char *path; /* from the project's root, such as "runbooks/broker-loss.yaml" */
    const char *data; /* followed by a NUL that `size` leaves out */
    size_t size;
} EmbeddedFile;

/* Ends with a row whose path is NULL. */
extern const EmbeddedFile embedded_files[];
