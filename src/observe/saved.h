/* What --from names: one recording, or any number of files of text saved from Kafka's tools. */
#pragma once

#include "base/error.h"
#include "model/snapshot.h"

/* A snapshot with one reference. The path "-" is standard input. Fails with STATUS_BAD_INPUT. */
Snapshot *saved_read(const StringList *paths, Error *error);
