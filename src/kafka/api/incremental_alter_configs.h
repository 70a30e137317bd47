/* IncrementalAlterConfigs, a change. A topic's goes to any broker, and a broker's to that broker. */
#pragma once

#include "kafka/types.h"

typedef enum ConfigOperation {
    CONFIG_SET = 0,
    CONFIG_DELETE = 1,
} ConfigOperation;

typedef struct ConfigEdit {
    Resource resource;
    const char *key; /* at most once for a resource */
    ConfigOperation operation;
    const char *value; /* ignored by CONFIG_DELETE */
} ConfigEdit;

typedef struct AlterConfigsAsk {
    const ConfigEdit *edits;
    size_t edit_count;
    bool validate_only; /* changes nothing, so any client may send it */
} AlterConfigsAsk;

/* A resource's edits succeed or fail together. */
typedef struct ResourceResult {
    Resource resource;
    int code;
    const char *message; /* or NULL */
} ResourceResult;

typedef LIST(ResourceResult) AlterConfigsReply;

Call *alter_configs_start(Client *client, Route route, AlterConfigsAsk ask);
bool alter_configs_finish(Call *call, Arena *arena, AlterConfigsReply *reply, Fault *fault);
bool alter_configs_decode(Payload payload, Arena *arena, AlterConfigsReply *reply, Fault *fault);
