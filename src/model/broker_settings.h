/* The brokers' configs that matter to replication, side by side. None of them is a secret. */
#pragma once

#include "model/snapshot.h"

typedef struct Variant {
    const char *value; /* NULL: not set. Of a list of listeners, only their names */
    IdList brokers;
} Variant;

typedef struct Difference {
    const char *key;
    LIST(Variant) variants; /* two or more, the rarest first */
} Difference;

typedef struct Comparison {
    IdList compared, unread; /* listed brokers whose configs were, and were not, read */
    LIST(Difference) differences;
} Comparison;

/* The largest message that any broker or topic accepts. */
typedef struct SizeLimit {
    int64_t bytes;     /* UNKNOWN if no limit was read */
    const char *topic; /* NULL if it is a broker's message.max.bytes */
    int32_t broker;
} SizeLimit;

/* NULL if it is blank, or was not read. */
const char *broker_config(const Broker *broker, const char *key);
/* A config as a number, or UNKNOWN. */
int64_t config_number(const ConfigList *configs, const char *key);

Comparison settings_compare(Arena *arena, const Snapshot *snapshot);
/* advertised.listeners, and the listener configs in which these brokers differ. Their configs were read. */
StringList listener_keys_to_show(Arena *arena, const Snapshot *snapshot, IdList brokers);
/* The address at which other brokers fetch from it, or NULL if its configs were not read. */
const char *inter_broker_address(Arena *arena, const Broker *broker);
/* Why, by their configs, one cannot connect to the other. NULL if they show no reason, or were not read. */
const char *listener_mismatch(Arena *arena, const Snapshot *snapshot, int32_t follower_id, int32_t leader_id);

SizeLimit largest_message(const Snapshot *snapshot);
