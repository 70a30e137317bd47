/* What --from names: one recording, or any number of files of text saved from Kafka's tools. */
#pragma once

#include "config/settings.h"
#include "sources/recording/recording.h"

#define TOUR_RECORDING "tour/broker-loss.jsonl" /* among the embedded files */
#define TOUR_PAGED "paged"                      /* the mark of the frame at which the operator steps in */

typedef struct Saved {
    Snapshot *snapshot;   /* with one reference */
    Recording *recording; /* NULL for text; else the caller closes it */
    size_t frame;         /* the snapshot's */
} Saved;

/* Of a recording, takes the frame that the settings name. The path "-" is standard input. Fails with
 * STATUS_BAD_INPUT, and leaves nothing to free. */
bool saved_open(const Settings *settings, Saved *saved, Error *error);
/* The same, for the snapshot alone. */
Snapshot *saved_read(const Settings *settings, Error *error);
