#pragma once

#include "base/json_write.h"
#include "model/snapshot.h"

/* Adds the member `quorum` to the open object. */
void quorum_json(JsonWriter *json, const Snapshot *snapshot);
