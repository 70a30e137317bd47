/* DescribeConfigs: configs of topics, from any broker, or of a broker, from that broker. */
#pragma once

#include "kafka/types.h"

typedef struct DescribeConfigsAsk {
    const Resource *resources;
    size_t resource_count;
    const char *const *keys; /* the same for each resource; none means all */
    size_t key_count;
} DescribeConfigsAsk;

typedef enum ConfigOrigin {
    CONFIG_FROM_UNKNOWN = 0,
    CONFIG_FROM_TOPIC = 1,   /* set on this topic */
    CONFIG_FROM_BROKER = 2,  /* set on this broker, at run time */
    CONFIG_FROM_CLUSTER = 3, /* set for all brokers, at run time */
    CONFIG_FROM_FILE = 4,
    CONFIG_FROM_DEFAULT = 5,
} ConfigOrigin;

typedef struct ConfigEntry {
    const char *key;
    const char *value; /* NULL if it has none, or if it is withheld */
    ConfigOrigin source;
    bool sensitive;
} ConfigEntry;

typedef struct ResourceConfig {
    Resource resource;
    int code;
    const char *message; /* or NULL */
    LIST(ConfigEntry) entries;
} ResourceConfig;

typedef LIST(ResourceConfig) DescribeConfigsReply;

Call *describe_configs_start(Client *client, Route route, DescribeConfigsAsk ask);
bool describe_configs_finish(Call *call, Arena *arena, DescribeConfigsReply *reply, Fault *fault);
bool describe_configs_decode(Payload payload, Arena *arena, DescribeConfigsReply *reply, Fault *fault);

/* NULL if the reply does not have the key. */
const ConfigEntry *resource_config_find(const ResourceConfig *config, const char *key);
