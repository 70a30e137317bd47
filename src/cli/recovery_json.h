/* The steps of a recovery as JSON. */
#pragma once

#include "base/json_write.h"
#include "recovery/recovery.h"

/* Adds its members to the open object. */
void recovery_json(const Snapshot *snapshot, const Recovery *recovery, JsonWriter *json);
