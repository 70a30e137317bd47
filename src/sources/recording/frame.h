/* One snapshot as one JSON object, private to recordings. */
#pragma once

#include "base/json_read.h"
#include "base/json_write.h"
#include "model/snapshot.h"

/* The words that stand for the values of an enum, in its order. They are part of the format. */
typedef struct EnumNames {
    const char *const *names;
    size_t count;
} EnumNames;

extern const EnumNames frame_modes, frame_parts, frame_broker_states, frame_config_sources, frame_reaches,
    frame_scopes;

void frame_write(JsonWriter *json, const Snapshot *snapshot);
/* Fails with STATUS_BAD_INPUT, saying what is wrong but not where. */
Snapshot *frame_read(const cJSON *frame, Error *error);
