#include "cli/replicas.h"

#include "base/format.h"
#include "base/table.h"
#include "describe/followers.h"
#include "findings/findings.h"
#include "model/broker_settings.h"

/* One replica, as both forms show it. */
typedef struct Row {
    const char *state;
    ReplicaLog log;
    FollowerLag progress; /* of one that is out of sync; of any other, only the lag */
} Row;

static Row row_of(const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    Row row = {words_replica_state(snapshot, partition, id), log_or_unknown(partition, id),
               follower_lag(snapshot, partition, id)};
    if (!follower_is_copying(snapshot, partition, id))
        row.progress = (FollowerLag){
            .lag = row.progress.lag, .to_go = UNKNOWN, .still_for = UNKNOWN, .throttle = UNKNOWN};
    return row;
}

static void add_row(Table *table, const Snapshot *snapshot, const Partition *partition, int32_t id)
{
    Row row = row_of(snapshot, partition, id);
    const char *trend = row.log.error ? row.log.error : trend_name(row.progress.trend);
    table_cell(table, "%s", partition_name(table->doc->arena, snapshot, partition));
    table_cell(table, "%d", id);
    TABLE_ROW(table, row.state, fmt_count(row.log.log_end).text,
              id == partition->leader ? "" : fmt_count(row.progress.lag).text,
              fmt_count(row.log.last_epoch).text, fmt_bytes(row.log.size).text);
    if (row.progress.to_go != UNKNOWN)
        table_cell(table, "%s to go", fmt_duration(row.progress.to_go).text);
    else
        table_cell(table, "%s", trend ? trend : "");
}

static void explain_rows(const Replicas *replicas, Doc *doc)
{
    Table table = {.doc = doc};
    TABLE_HEAD(&table, "PARTITION", "BROKER", "STATE", "LOG END", "LAG", "EPOCH", "SIZE", "TREND");
    FOR_EACH (const Partition *const, partition, replicas->shown)
        FOR_EACH_ID (id, partition_replicas(*partition))
            if (id == (*partition)->leader ||
                selection_concerns(replicas->selection, id, (*partition)->leader))
                add_row(&table, replicas->snapshot, *partition, id);
    table_end(&table, 0);
    if (replicas->matching.count > replicas->shown.count)
        doc_add(
            doc, ROLE_DIM, 0, "And %s; narrow them with --topic, --partition or --broker.",
            fmt_counted((int64_t)(replicas->matching.count - replicas->shown.count), "more partition").text);
}

static void explain_blame(const Replicas *replicas, Doc *doc)
{
    FindingList findings = findings_of(replicas->snapshot, replicas->arena);
    FOR_EACH (const Finding, finding, findings)
        if (finding->kind->explains_lag)
            doc_add(doc, severity_role(finding->severity), 0, "%s: %s", finding->kind->id, finding->summary);
}

void replicas_explain(const Replicas *replicas, Doc *doc)
{
    StringList gaps = view_gaps(replicas->arena, replicas->snapshot);
    FOR_EACH (const char *, gap, gaps)
        doc_add(doc, ROLE_WARNING, 0, "The metadata is incomplete: %s", *gap);
    explain_blame(replicas, doc);
    describe_follower_pairs(doc, replicas->snapshot, &replicas->pairs, 0);
    if (replicas->pairs.count == 0)
        doc_add(doc, ROLE_TEXT, 0, "No follower that is known to run is out of sync%s.",
                replicas->selection.topic || replicas->selection.brokers.count ? " there" : "");
    if (replicas->shown.count > 0) {
        doc_gap(doc);
        explain_rows(replicas, doc);
    }
    doc_gap(doc);
    Comparison comparison = settings_compare(replicas->arena, replicas->snapshot);
    describe_comparison(doc, &comparison);
}

static void put_lag(JsonWriter *json, const FollowerLag *progress)
{
    json_put_known(json, "lag", progress->lag);
    json_put_string(json, "pace", trend_name(progress->trend));
    json_put_known(json, "to_go_ms", progress->to_go);
    json_put_known(json, "still_for_ms", progress->still_for);
    json_put_known(json, "throttle", progress->throttle);
}

static void put_pair(JsonWriter *json, const Replicas *replicas, const FollowerPair *pair)
{
    json_begin_object(json, NULL);
    json_put_int(json, "follower", pair->follower);
    json_put_int(json, "leader", pair->leader);
    json_put_int(json, "partitions", (int64_t)pair->partitions.count);
    json_put_int(json, "sampled", (int64_t)pair->sampled);
    put_lag(json, &pair->progress);
    json_put_string(json, "listener_mismatch",
                    listener_mismatch(replicas->arena, replicas->snapshot, pair->follower, pair->leader));
    json_end_object(json);
}

static void put_partition(JsonWriter *json, const Snapshot *snapshot, const Partition *partition)
{
    json_begin_object(json, NULL);
    json_put_string(json, "topic", partition_topic(snapshot, partition)->name);
    json_put_int(json, "partition", partition->index);
    json_put_known(json, "leader", partition->leader);
    json_begin_array(json, "replicas");
    FOR_EACH_ID (id, partition_replicas(partition)) {
        Row row = row_of(snapshot, partition, id);
        json_begin_object(json, NULL);
        json_put_int(json, "broker", id);
        json_put_string(json, "state", row.state);
        json_put_known(json, "log_start", row.log.log_start);
        json_put_known(json, "log_end", row.log.log_end);
        json_put_known(json, "last_epoch", row.log.last_epoch);
        json_put_known(json, "size", row.log.size);
        put_lag(json, &row.progress);
        json_put_string(json, "error", row.log.error);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void put_settings(JsonWriter *json, const Comparison *comparison)
{
    json_begin_object(json, "settings");
    json_put_ids(json, "compared", comparison->compared);
    json_put_ids(json, "unread", comparison->unread);
    json_begin_object(json, "differ");
    FOR_EACH (const Difference, difference, comparison->differences) {
        json_begin_array(json, difference->key);
        FOR_EACH (const Variant, variant, difference->variants) {
            json_begin_object(json, NULL);
            json_put_string(json, "value", variant->value);
            json_put_ids(json, "brokers", variant->brokers);
            json_end_object(json);
        }
        json_end_array(json);
    }
    json_end_object(json);
    json_end_object(json);
}

void replicas_json(const Replicas *replicas, JsonWriter *json)
{
    StringList gaps = view_gaps(replicas->arena, replicas->snapshot);
    json_put_bool(json, "complete", view_is_complete(replicas->snapshot));
    json_put_strings(json, "gaps", &gaps);
    FollowerPairs pairs = follower_pairs_worst_first(replicas->arena, &replicas->pairs);
    json_begin_array(json, "followers");
    FOR_EACH (const FollowerPair, pair, pairs)
        put_pair(json, replicas, pair);
    json_end_array(json);
    json_begin_array(json, "partitions");
    FOR_EACH (const Partition *const, partition, replicas->shown)
        put_partition(json, replicas->snapshot, *partition);
    json_end_array(json);
    json_put_int(json, "partitions_left_out", (int64_t)(replicas->matching.count - replicas->shown.count));
    Comparison comparison = settings_compare(replicas->arena, replicas->snapshot);
    put_settings(json, &comparison);
}
