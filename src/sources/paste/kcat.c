/* kcat -L, as text and with -J. Unlike kafka-topics, it lists the brokers that run. */
#include "sources/paste/readers.h"

#include "base/json_read.h"
#include "base/text.h"

#include <string.h>

void kcat_close(Paste *paste)
{
    if (paste->kcat.topics_due > 0)
        paste_gap(paste, "%s lacks %s that kcat announced", paste->source,
                  fmt_counted(paste->kcat.topics_due, "topic").text);
    if (paste->kcat.brokers_due > 0)
        paste_gap(paste, "%s lacks %s that kcat announced", paste->source,
                  fmt_counted(paste->kcat.brokers_due, "broker").text);
    paste->kcat.topics_due = paste->kcat.brokers_due = 0;
    paste->kcat.topic = NULL;
}

static void begin_listing(Paste *paste, bool all_topics)
{
    kcat_close(paste);
    if (!all_topics)
        paste_gap(paste, "kcat was asked for one topic, so others may be missing");
}

static void begin_brokers(Paste *paste, int64_t count)
{
    paste->kcat.brokers_due = count;
    paste->kcat.brokers = (IdList){0};
    paste->kcat.lists_brokers = false;
}

static void add_broker(Paste *paste, int32_t id, const char *address)
{
    Broker *broker = paste_running_broker(paste, id);
    token_address(&paste->snapshot->arena, address, &broker->host, &broker->port);
    if (paste->kcat.brokers.count <= MOST_BROKERS)
        paste->kcat.brokers = ids_with(&paste->arena, paste->kcat.brokers, id);
    if (paste->kcat.brokers_due > 0 && --paste->kcat.brokers_due == 0)
        paste->kcat.lists_brokers = true;
}

static bool add_topic(Paste *paste, const char *name, int64_t partitions, const char *error)
{
    paste->kcat.topics_due--;
    paste->kcat.topic = NULL;
    if (name && partitions == 0 && !text_is_blank(error)) {
        paste_gap(paste, "kcat could not list topic %s: %s", name, error);
        return true;
    }
    PastedRow row = {
        .topic = name, .index = UNKNOWN, .from_kcat = true, .partition_count = (int32_t)partitions};
    if (partitions < 0 || !paste_add_row(paste, row))
        return false;
    paste->kcat.topic = paste->rows.items[paste->rows.count - 1].topic;
    return true;
}

/* partition 0, leader -1, replicas: 1,2, isrs: , Broker: Leader not available */
static bool read_partition(Paste *paste, char *at)
{
    PastedRow row = {.topic = paste->kcat.topic, .from_kcat = true};
    int64_t index = 0, leader = 0;
    if (!token_number(&at, INT32_MAX, &index) || index < 0 || !token_literal(&at, ",") ||
        !token_literal(&at, "leader") || !token_number(&at, INT32_MAX, &leader) || !token_literal(&at, ",") ||
        !token_literal(&at, "replicas:") || !token_ids(&paste->arena, &at, &row.replicas) ||
        !token_literal(&at, ",") || !token_literal(&at, "isrs:") || !token_ids(&paste->arena, &at, &row.isr))
        return false;
    at = token_trim(at);
    bool has_error = text_starts_with(at, ", ") && !strstr(at, "isrs:");
    row.index = (int32_t)index;
    row.leader = (int32_t)leader;
    row.may_be_cut = paste->unended && !has_error;
    return (*at == '\0' || has_error) && paste_add_row(paste, row);
}

/* topic "orders" with 3 partitions: */
static bool read_topic(Paste *paste, char *name)
{
    char *at = strstr(name, " with ");
    int64_t count = UNKNOWN;
    if (at)
        *at++ = '\0';
    bool whole = at && token_literal(&at, "with") && token_number(&at, INT32_MAX, &count) &&
                 token_literal(&at, "partitions:");
    return add_topic(paste, token_trim(name), whole ? count : UNKNOWN, whole ? token_trim(at) : NULL);
}

/* broker 3 at kafka-3:9092 (controller) */
static bool read_broker(Paste *paste, char *at)
{
    int64_t id = 0;
    if (!token_number(&at, INT32_MAX, &id) || id < 0 || !token_literal(&at, "at ") || !strchr(at, ':'))
        return false;
    add_broker(paste, (int32_t)id, token_words(at).at[0]);
    return true;
}

/* "3 brokers:" or "7 topics:", as the last words of the line. */
static bool read_count(char *line, const char *noun, int64_t *count)
{
    char *at = strstr(line, noun);
    if (!at || !text_is_blank(at + strlen(noun)))
        return false;
    while (at > line && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return token_number(&at, INT32_MAX, count);
}

PasteReader kcat_read(Paste *paste, char *line)
{
    char *at = strstr(line, "partition ");
    if (strstr(line, "isrs:") || (at && strstr(at, ", leader ") && strstr(at, "replicas:")) ||
        (at == line && paste->kcat.topic && (paste->at_end || strstr(at, ", leader"))))
        return at && read_partition(paste, at + strlen("partition ")) ? READ_TAKEN : READ_BROKEN;
    if ((at = strstr(line, "topic \"")) && (strstr(at, "partitions:") || (at == line && paste->kcat.topic)))
        return read_topic(paste, at + strlen("topic ")) ? READ_TAKEN : READ_BROKEN;
    if (paste->kcat.brokers_due > 0 && (at = strstr(line, "broker ")) &&
        read_broker(paste, at + strlen("broker ")))
        return READ_TAKEN;

    int64_t count = 0;
    if ((at = strstr(line, "Metadata for ")) && strstr(at, "(from broker "))
        begin_listing(paste, text_starts_with(at, "Metadata for all topics"));
    else if (read_count(line, " brokers:", &count))
        begin_brokers(paste, count);
    else if (paste->kcat.brokers.count > 0 && read_count(line, " topics:", &paste->kcat.topics_due))
        paste->has_topic_count = true;
    else
        return READ_OTHER;
    return READ_NO_FACTS;
}

/* [{"id": 1}, {"id": 2}] */
static bool ids_of(Paste *paste, const cJSON *partition, const char *key, IdList *list)
{
    const cJSON *array = json_get(partition, key), *member = NULL;
    int32_t ids[MOST_IDS];
    IdList found = {ids, 0};
    cJSON_ArrayForEach (member, array) {
        int32_t id = json_get_id(member, "id");
        if (id < 0 || found.count == MOST_IDS || ids_contain(found, id))
            return false;
        ids[found.count++] = id;
    }
    *list = ids_copy(&paste->arena, found);
    return cJSON_IsArray(array);
}

static bool read_json_topic(Paste *paste, const cJSON *topic)
{
    const cJSON *partitions = json_get(topic, "partitions"), *partition = NULL;
    if (!cJSON_IsArray(partitions) ||
        !add_topic(paste, json_get_string(topic, "topic"), cJSON_GetArraySize(partitions),
                   json_get_string(topic, "error")))
        return false;
    bool whole = true;
    cJSON_ArrayForEach (partition, partitions) {
        PastedRow row = {.topic = paste->kcat.topic,
                         .index = json_get_id(partition, "partition"),
                         .from_kcat = true,
                         .leader = json_get_id(partition, "leader")};
        bool read = row.index >= 0 && cJSON_IsNumber(json_get(partition, "leader")) &&
                    ids_of(paste, partition, "replicas", &row.replicas) &&
                    ids_of(paste, partition, "isrs", &row.isr) && paste_add_row(paste, row);
        whole = whole && read;
    }
    return whole;
}

PasteReader kcat_read_json(Paste *paste, const cJSON *json)
{
    const cJSON *brokers = json_get(json, "brokers"), *topics = json_get(json, "topics"), *item = NULL;
    if (!json_get(json, "originating_broker") || !cJSON_IsArray(brokers) || !cJSON_IsArray(topics))
        return READ_OTHER;
    const char *asked = json_get_string(json_get(json, "query"), "topic");
    begin_listing(paste, !asked || text_equal(asked, "*"));
    begin_brokers(paste, cJSON_GetArraySize(brokers));
    cJSON_ArrayForEach (item, brokers)
        if (json_get_id(item, "id") >= 0)
            add_broker(paste, json_get_id(item, "id"), json_get_string(item, "name"));

    bool whole = true;
    paste->has_topic_count = true;
    cJSON_ArrayForEach (item, topics)
        whole = read_json_topic(paste, item) && whole;
    kcat_close(paste);
    return whole ? READ_TAKEN : READ_BROKEN;
}
