/* Makes a recording of a cluster. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

#include <signal.h>

typedef struct Capture {
    const char *path;                  /* "-" is standard output */
    int64_t duration;                  /* in milliseconds; 0 for one frame, and for a file */
    const volatile sig_atomic_t *stop; /* once set, the recording ends early, and whole */
    size_t frames, silent_frames;      /* written so far */
} Capture;

/* Takes a frame about every second, also while the cluster is silent. The file is not touched until there
 * is a frame to write, and each frame is written as it is taken. Fails as file_create or
 * source_read does. */
bool capture_run(Capture *capture, const Settings *settings, Error *error);
