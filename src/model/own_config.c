#include "model/own_config.h"

#include "base/parse.h"

const Broker *snapshot_listed_broker(const Snapshot *snapshot, const char *name)
{
    int64_t id;
    return parse_int(name, 0, INT32_MAX, &id) && snapshot_lists(snapshot, (int32_t)id)
               ? snapshot_broker(snapshot, (int32_t)id)
               : NULL;
}

ConfigState configs_read(const Snapshot *snapshot, ConfigScope scope, const char *name, const char *key,
                         const char **value)
{
    *value = NULL;
    const ConfigList *configs;
    if (scope == SCOPE_TOPIC) {
        const Topic *topic = snapshot_topic(snapshot, name);
        if (!topic || !topic->configs_known)
            return topic || snapshot->gaps.count > 0 ? CONFIG_STATE_FAILED : CONFIG_STATE_GONE;
        configs = &topic->configs;
    } else {
        const Broker *broker = snapshot_listed_broker(snapshot, name);
        if (!broker || broker->configs.count == 0)
            return broker ? CONFIG_STATE_FAILED : CONFIG_STATE_DOWN;
        configs = &broker->configs;
    }
    const Config *config = config_find(configs, key);
    if (!config || config->source != CONFIG_OWN)
        return CONFIG_STATE_KNOWN;
    *value = config->value;
    return config->value ? CONFIG_STATE_KNOWN : CONFIG_STATE_FAILED;
}
