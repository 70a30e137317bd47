/* kafka-log-dirs --describe: which brokers answered, and which of their directories have failed. */
#include "sources/paste/readers.h"

#include "base/json_read.h"
#include "base/parse.h"

#include <stdlib.h>
#include <string.h>

static void add_stored(Paste *paste, int32_t broker, const char *name)
{
    const char *dash = name ? strrchr(name, '-') : NULL;
    int64_t index = 0;
    if (dash && parse_int(dash + 1, 0, INT32_MAX, &index))
        LIST_ADD(&paste->arena, paste->stored,
                 (Stored){arena_strndup(&paste->arena, name, (size_t)(dash - name)), (int32_t)index, broker});
}

static bool read_broker(Paste *paste, const cJSON *json)
{
    Arena *arena = &paste->snapshot->arena;
    const cJSON *dir = NULL, *replica = NULL;
    int32_t id = json_get_id(json, "broker");
    if (id < 0)
        return false;
    Broker *broker = paste_running_broker(paste, id);
    broker->log_dirs.count = 0;
    cJSON_ArrayForEach (dir, json_get(json, "logDirs")) {
        const char *path = json_get_string(dir, "logDir");
        if (!path)
            return false;
        LIST_ADD(arena, broker->log_dirs,
                 (LogDir){arena_strdup(arena, path), json_get_string(dir, "error") != NULL,
                          json_get_known(dir, "totalBytes"), json_get_known(dir, "usableBytes"),
                          .logs = UNKNOWN});
        cJSON_ArrayForEach (replica, json_get(dir, "partitions"))
            add_stored(paste, id, json_get_string(replica, "partition"));
    }
    return true;
}

PasteReader log_dirs_read_json(Paste *paste, const cJSON *json)
{
    const cJSON *brokers = json_get(json, "brokers"), *broker = NULL;
    if (!cJSON_IsArray(brokers) || !json_get(brokers->child, "logDirs"))
        return READ_OTHER;
    bool whole = true;
    cJSON_ArrayForEach (broker, brokers)
        whole = read_broker(paste, broker) && whole;
    paste->snapshot->parts[PART_LOG_DIRS] =
        (PartState){paste->snapshot->at, "the text shows which have failed, and not how full they are"};
    return whole ? READ_TAKEN : READ_BROKEN;
}

static int compare_topics(const void *a, const void *b)
{
    return strcmp(((const Stored *)a)->topic, ((const Stored *)b)->topic);
}

static int compare_stored(const void *a, const void *b)
{
    const Stored *first = a, *second = b;
    int order = compare_topics(a, b);
    order = order ? order : COMPARE(first->partition, second->partition);
    return order ? order : COMPARE(first->broker, second->broker);
}

static bool has_failed_dir(const Broker *broker)
{
    FOR_EACH (const LogDir, dir, broker->log_dirs)
        if (dir->offline)
            return true;
    return false;
}

/* A failed directory lists nothing, so its replicas are those that the broker's others lack. A topic that is
 * nowhere in the listing may have been filtered out. */
static bool is_in_failed_dir(const Paste *paste, const Partition *partition, int32_t id)
{
    const Snapshot *snapshot = paste->snapshot;
    Stored wanted = {partition_topic(snapshot, partition)->name, partition->index, id};
    bool serves = partition->leader != NO_NODE && ids_contain(partition_isr(partition), id);
    return !serves && has_failed_dir(snapshot_broker(snapshot, id)) &&
           bsearch(&wanted, paste->stored.items, paste->stored.count, sizeof wanted, compare_topics) &&
           !bsearch(&wanted, paste->stored.items, paste->stored.count, sizeof wanted, compare_stored);
}

void log_dirs_finish(Paste *paste)
{
    Snapshot *snapshot = paste->snapshot;
    if (paste->stored.count == 0)
        return;
    LIST_SORT(paste->stored, compare_stored);
    FOR_EACH (const Partition, partition, snapshot->partitions) {
        FOR_EACH_ID (id, partition_replicas(partition)) {
            if (!is_in_failed_dir(paste, partition, id))
                continue;
            PartitionDetail *detail = snapshot_edit_detail(snapshot, partition);
            detail->offline_replicas = ids_with(&snapshot->arena, detail->offline_replicas, id);
        }
    }
}
