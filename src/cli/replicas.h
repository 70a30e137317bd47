/* What `replicas` shows: the selected replicas, as text or JSON. */
#pragma once

#include "base/doc.h"
#include "base/json_write.h"
#include "model/replica_selection.h"

void replicas_explain(const Replicas *replicas, Doc *doc);
/* Adds the members of `replicas --json` to the open object. */
void replicas_json(const Replicas *replicas, JsonWriter *json);
