/* The value of a config that is set on one topic or broker itself, and not inherited. */
#pragma once

#include "model/snapshot.h"

typedef enum ConfigState {
    CONFIG_STATE_KNOWN,
    CONFIG_STATE_GONE,   /* the topic does not exist */
    CONFIG_STATE_DOWN,   /* the broker is not listed, and only that broker can change its configs */
    CONFIG_STATE_FAILED, /* the topic or broker exists, but the value was not read */
} ConfigState;

/* `*value` is NULL if none is set, or if the state is not KNOWN. It belongs to the snapshot. */
ConfigState configs_read(const Snapshot *snapshot, ConfigScope scope, const char *name, const char *key,
                         const char **value);
/* The broker whose id is `name` in decimal, or NULL if the cluster does not list it. */
const Broker *snapshot_listed_broker(const Snapshot *snapshot, const char *name);
