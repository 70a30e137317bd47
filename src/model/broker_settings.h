/* The brokers' settings that matter to replication, side by side. None of them is a secret. */
#pragma once

#include "base/doc.h"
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
    IdList compared, unread; /* listed brokers whose settings were, and were not, read */
    LIST(Difference) differences;
} Comparison;

/* The largest message that any broker or topic accepts. */
typedef struct SizeLimit {
    int64_t bytes;     /* UNKNOWN if no limit was read */
    const char *topic; /* NULL if it is a broker's message.max.bytes */
    int32_t broker;
} SizeLimit;

/* A setting as a number, or UNKNOWN. */
int64_t config_number(const ConfigList *configs, const char *key);

Comparison settings_compare(Arena *arena, const Snapshot *snapshot);
/* Says so if nothing differs, and names the brokers that were left out. No heading. */
void describe_comparison(Doc *doc, const Comparison *comparison);
/* What these brokers advertise, and the listener settings in which they differ. No heading. */
void describe_listeners(Doc *doc, const Snapshot *snapshot, IdList brokers);
/* The address at which other brokers fetch from it, or NULL if its settings were not read. */
const char *inter_broker_address(Arena *arena, const Broker *broker);
/* Why, by their settings, one cannot connect to the other. NULL if they show no reason, or were not read. */
const char *listener_mismatch(Arena *arena, const Snapshot *snapshot, int32_t follower_id, int32_t leader_id);

SizeLimit largest_message(const Snapshot *snapshot);
