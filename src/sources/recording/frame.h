/* One snapshot as one JSON object, private to recordings. */
#pragma once

#include "base/json_read.h"
#include "base/json_write.h"
#include "model/snapshot.h"

void frame_write(JsonWriter *json, const Snapshot *snapshot);
/* Fails with STATUS_BAD_INPUT, saying what is wrong but not where. */
Snapshot *frame_read(const cJSON *frame, Error *error);
