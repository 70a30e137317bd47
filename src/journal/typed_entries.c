#include "journal/typed_entries.h"

#include "base/text.h"

static const char *copy_text(Arena *arena, const cJSON *fields, const char *key)
{
    return arena_strdup(arena, json_get_string(fields, key));
}

void observed_begin_entry(JsonWriter *json, ObservedEntry observed, Level level, const char *text)
{
    journal_begin(json, ENTRY_OBSERVED, NULL);
    journal_put_text(json, level, text);
    if (observed.finding)
        json_put_string(json, "finding", observed.finding);
    json_put_string(json, "subject", observed.subject);
    json_put_string(json, "state", observed.state);
    if (observed.unwatched_until > 0)
        json_put_int(json, "unwatched_until", observed.unwatched_until);
    if (observed.gaps > 0)
        json_put_int(json, "gaps", observed.gaps);
}

ObservedEntry observed_from_entry(const Entry *entry)
{
    return (ObservedEntry){.subject = json_get_string(entry->fields, "subject"),
                           .state = json_get_string(entry->fields, "state"),
                           .finding = json_get_string(entry->fields, "finding"),
                           .unwatched_until = json_get_known(entry->fields, "unwatched_until"),
                           .gaps = MAX_OF(json_get_known(entry->fields, "gaps"), 0)};
}

void truncation_begin_entry(JsonWriter *json, const TruncationEntry *record, const char *text)
{
    const Truncation *truncation = &record->truncation;
    journal_begin(json, ENTRY_TRUNCATION, *truncation->plan ? truncation->plan : NULL);
    journal_put_text(json, LEVEL_WARNING, text);
    json_put_int(json, "row", record->row);
    json_put_string(json, "topic", truncation->topic);
    json_put_string(json, "topic_id",
                    uuid_known(truncation->topic_id) ? uuid_format(truncation->topic_id).text : NULL);
    json_put_int(json, "partition", truncation->partition);
    json_put_int(json, "leader", record->leader);
    json_put_int(json, "elected_at", truncation->at);
    json_put_known(json, "offset", truncation->offset);
    json_put_ids(json, "absent", truncation->absent);
    json_put_known(json, "last_timestamp", record->last_timestamp);
    json_put_known(json, "lost_at_least", record->lost_at_least);
    json_put_bool(json, "groups_complete", record->groups_complete);
    json_begin_array(json, "groups");
    FOR_EACH (const GroupOffset, group, truncation->groups) {
        json_begin_object(json, NULL);
        json_put_string(json, "group", group->group);
        json_put_int(json, "committed", group->committed);
        json_end_object(json);
    }
    json_end_array(json);
    json_put_strings(json, "rewound", &record->rewound);
}

bool truncation_from_entry(Arena *arena, const Entry *entry, TruncationEntry *record)
{
    const cJSON *fields = entry->fields;
    *record = (TruncationEntry){
        .truncation = {.plan = arena_strdup(arena, entry->plan ? entry->plan : ""),
                       .topic = copy_text(arena, fields, "topic"),
                       .partition = json_get_id(fields, "partition"),
                       .at = truncation_entry_time(entry),
                       .offset = json_get_known(fields, "offset"),
                       .absent = json_get_ids(arena, fields, "absent")},
        .row = json_get_known(fields, "row"),
        .leader = json_get_id(fields, "leader"),
        .last_timestamp = json_get_known(fields, "last_timestamp"),
        .lost_at_least = json_get_known(fields, "lost_at_least"),
        .groups_complete = json_get_bool(fields, "groups_complete"),
        .rewound = json_get_strings(arena, fields, "rewound"),
    };
    Truncation *truncation = &record->truncation;
    uuid_parse(json_get_string(fields, "topic_id"), &truncation->topic_id);
    const cJSON *group, *groups = json_get(fields, "groups");
    cJSON_ArrayForEach (group, groups)
        if (json_get_string(group, "group"))
            LIST_ADD(arena, truncation->groups,
                     (GroupOffset){copy_text(arena, group, "group"), json_get_known(group, "committed")});
    return truncation->topic && truncation->partition != UNKNOWN;
}

int64_t truncation_entry_time(const Entry *entry)
{
    int64_t elected_at = json_get_known(entry->fields, "elected_at");
    return elected_at == UNKNOWN ? entry->at : elected_at;
}

void revert_begin_entry(JsonWriter *json, EntryType type, const PendingRevert *revert)
{
    journal_begin(json, type, revert->plan);
    json_put_string(json, "scope", scope_name(revert->scope));
    json_put_string(json, "name", revert->name);
    json_put_string(json, "key", revert->key);
    if (type == ENTRY_PENDING_REVERT) {
        json_put_string(json, "value", revert->value);
        json_put_string(json, "earlier", revert->earlier);
    }
}

bool revert_from_entry(Arena *arena, const Entry *entry, PendingRevert *revert)
{
    const char *scope = json_get_string(entry->fields, "scope");
    *revert = (PendingRevert){.plan = arena_strdup(arena, entry->plan ? entry->plan : ""),
                              .scope = text_equal(scope, "broker") ? SCOPE_BROKER : SCOPE_TOPIC,
                              .name = copy_text(arena, entry->fields, "name"),
                              .key = copy_text(arena, entry->fields, "key"),
                              .value = copy_text(arena, entry->fields, "value"),
                              .earlier = copy_text(arena, entry->fields, "earlier"),
                              .at = entry->at};
    return revert->name && revert->key && text_equal(scope, scope_name(revert->scope));
}

bool entry_closes_plan(const Entry *entry)
{
    return entry->type == ENTRY_FINISHED && !json_get_bool(entry->fields, "open");
}
