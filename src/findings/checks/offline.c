/* Partitions with no leader, and what an unclean election leaves behind. */
#include "base/string_set.h"
#include "base/text.h"
#include "findings/checks/checks.h"
#include "model/forecast.h"
#include "model/internal_topics.h"
#include "model/survivors.h"

void check_partitions_offline(CheckContext *context)
{
    const Snapshot *snapshot = context->snapshot;
    if (context->offline.count == 0)
        return;
    IdList awaited = {0};
    PartitionList with_survivor = {0}, without = {0};
    bool endangered = findings_find(&context->findings, finding_kinds[FINDING_EMPTY_LEADER_WAITING].id);
    FOR_EACH (const Partition *, partition, context->offline) {
        bool survives = false;
        FOR_EACH_ID (id, partition_replicas(*partition)) {
            if (partition_awaits_broker(snapshot, *partition, id))
                awaited = ids_with(context->arena, awaited, id);
            ReplicaState state = replica_state(snapshot, *partition, id);
            survives = survives || (state != REPLICA_DOWN && state != REPLICA_FAILED_DIR);
        }
        PartitionList *list = survives ? &with_survivor : &without;
        LIST_ADD(context->arena, *list, *partition);
    }

    Finding *finding = check_report(context, SEVERITY_CRITICAL, "%s offline: no reads or writes",
                                    words_which_partitions(context->arena, snapshot, &context->offline));
    finding->brokers = ids_sorted(context->arena, awaited);
    finding->partitions = context->offline;
    if (awaited.count > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0, "The last in-sync replicas are on %s. %s",
                fmt_nodes("broker", finding->brokers).text,
                endangered
                    ? "Start no broker before you have stopped the last leader: see empty-leader-waiting."
                    : "A return with the disks intact loses nothing.");
    if (with_survivor.count > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "Another replica is left, for an unclean election as the last resort: %s. Do not reassign "
                "before electing: a new, empty replica would win.",
                words_partitions(context->arena, snapshot, &with_survivor));
    if (without.count > 0)
        doc_add(&finding->doc, ROLE_WARNING, 0, "No replica is left on a running broker: %s.",
                words_partitions(context->arena, snapshot, &without));
}

void check_coordinator_offline(CheckContext *context)
{
    const Snapshot *snapshot = context->snapshot;
    PartitionList hit = {0};
    StringList clients = {0};
    Doc doc = {.arena = context->arena};
    for (const InternalTopic *internal = internal_topics; internal->name; internal++) {
        const Topic *topic = internal->clients ? snapshot_topic(snapshot, internal->name) : NULL;
        size_t before = hit.count;
        FOR_EACH (const Partition *, partition, context->offline)
            if (partition_topic(snapshot, *partition) == topic)
                LIST_ADD(context->arena, hit, *partition);
        if (!topic || hit.count == before)
            continue;
        LIST_ADD(context->arena, clients, internal->clients);
        doc_add(&doc, ROLE_TEXT, 0, "Offline in %s: %zu of %zu. %s", topic->name, hit.count - before,
                topic->count, internal->while_offline);
    }
    if (hit.count == 0)
        return;

    Finding *finding = check_report(context, SEVERITY_CRITICAL, "some %s have no coordinator, on any topic",
                                    words_names(context->arena, &clients));
    finding->doc = doc;
    check_attach(context, finding, hit);
}

static void show_last_leader(const CheckContext *context, Doc *doc, const Partition *partition)
{
    Survivors survivors = survivors_of(context->arena, context->snapshot, partition);
    int32_t leader = forecast_waiting_leader(context->snapshot, partition, (DiskAnswers){0});
    const ReplicaLog *own = partition_log(partition, leader);
    Buf text = {0};
    buf_printf(&text, "%s: broker %d ends at %s",
               partition_name(context->arena, context->snapshot, partition), leader,
               fmt_count(own ? own->log_end : UNKNOWN).text);
    FOR_EACH (const ReplicaLog, log, survivors.ranked)
        if (log->broker != leader)
            buf_printf(&text, ", broker %d at %s", log->broker, fmt_count(log->log_end).text);
    doc_add(doc, ROLE_TEXT, 2, "%s", buf_text(&text));
    buf_free(&text);
}

void check_empty_leader_waiting(CheckContext *context)
{
    PartitionList endangered = {0};
    IdList leaders = {0}, eligible = {0};
    FOR_EACH (const Partition *, partition, context->offline) {
        int32_t leader = forecast_waiting_leader(context->snapshot, *partition, (DiskAnswers){0});
        if (leader != NO_NODE) {
            LIST_ADD(context->arena, endangered, *partition);
            leaders = ids_with(context->arena, leaders, leader);
            eligible = ids_union(context->arena, eligible,
                                 partition_awaits(context->arena, context->snapshot, *partition));
        }
    }
    if (endangered.count == 0)
        return;

    ShortText who = fmt_nodes("broker", leaders);
    Finding *finding =
        check_report(context, SEVERITY_CRITICAL, "stop %s now: the next change can erase %s", who.text,
                     words_which_partitions(context->arena, context->snapshot, &endangered));
    finding->brokers = leaders;
    finding->partitions = endangered;
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "The last leader is back from a crash. Once no other replica is eligible, any change, even "
            "another broker's start, makes Kafka elect it whatever it holds. The others then truncate their "
            "logs to match.");
    for (size_t i = 0; i < MIN_OF(endangered.count, MOST_ROWS); i++)
        show_last_leader(context, &finding->doc, endangered.items[i]);
    eligible = ids_minus(context->arena, eligible, leaders);
    if (eligible.count > 0)
        doc_add(
            &finding->doc, ROLE_CRITICAL, 0,
            "Stop %s. Then start %s, and use elect-unclean on what stays offline. Only then start %s again.",
            who.text, fmt_nodes("broker", ids_sorted(context->arena, eligible)).text, who.text);
    else
        doc_add(&finding->doc, ROLE_CRITICAL, 0,
                "Stop %s, elect the best replica, and only then start the broker again.", who.text);
}

static void report_unchecked_groups(CheckContext *context)
{
    const char *error = context->snapshot->parts[PART_GROUPS].error;
    StringSet groups = {0};
    FOR_EACH (const Truncation, truncation, context->snapshot->past.truncations) {
        FOR_EACH (const GroupOffset, then, truncation->groups) {
            const Group *group = snapshot_group(context->snapshot, then->group);
            const char *why = group ? group->error : context->snapshot->parts[PART_GROUPS].error;
            if (why && string_set_add(context->arena, &groups, then->group))
                error = why;
        }
    }
    if (groups.list.count == 0)
        return;
    Finding *finding = check_report(context, SEVERITY_WARNING,
                                    "%s had read past a truncation point, and cannot be checked now",
                                    words_which(context->arena, "group", &groups.list));
    doc_add(&finding->doc, ROLE_TEXT, 0, "The committed offsets of %s could not be read: %s.",
            words_names(context->arena, &groups.list), error);
}

void check_group_past_truncation(CheckContext *context)
{
    OffsetsPastTruncation offsets_ahead = offsets_past_truncation(context->arena, context->snapshot, NULL);
    if (offsets_ahead.count == 0) {
        report_unchecked_groups(context);
        return;
    }
    StringList groups = {0};
    int64_t skipped = 0;
    size_t doubtful = 0;
    FOR_EACH (const OffsetPastTruncation, ahead, offsets_ahead) {
        doubtful += ahead->epoch_only;
        if (groups.count == 0 || !text_equal(groups.items[groups.count - 1], ahead->group))
            LIST_ADD(context->arena, groups, ahead->group);
        if (__builtin_add_overflow(skipped, ahead->skipped, &skipped))
            skipped = INT64_MAX;
    }

    bool proven = doubtful < offsets_ahead.count;
    Finding *finding = check_report(
        context, proven ? SEVERITY_CRITICAL : SEVERITY_WARNING,
        "%s %s past a truncation point, and can skip %s", words_which(context->arena, "group", &groups),
        proven ? "read" : "may have read", fmt_counted(skipped, "new record").text);
    doc_add(&finding->doc, ROLE_TEXT, 0,
            "New records reuse the offsets that were lost. A group that resumes from its old committed "
            "offset skips them, with a lag that looks normal. Stop its consumers and rewind it.");
    if (doubtful > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "Where only the committed epoch shows the truncation, ask first whether there was an unclean "
                "election. Some clients, such as Sarama, commit stale epochs, which look the same after any "
                "change of leader.");
    bool *listed = ARENA_ARRAY(context->arena, bool, context->snapshot->partitions.count);
    FOR_EACH (const OffsetPastTruncation, ahead, offsets_ahead) {
        const Partition *partition = snapshot_partition(context->snapshot, ahead->topic, ahead->partition);
        if (partition && !listed[partition - context->snapshot->partitions.items]) {
            listed[partition - context->snapshot->partitions.items] = true;
            LIST_ADD(context->arena, finding->partitions, partition);
        }
        if (ahead - offsets_ahead.items < MOST_ROWS)
            doc_add(&finding->doc, ROLE_TEXT, 2, "%s on %s-%d: committed %s, and %s at %s", ahead->group,
                    ahead->topic, ahead->partition, fmt_count(ahead->committed).text,
                    ahead->epoch_only ? "only its epoch shows a truncation"
                    : ahead->exact    ? "the log was truncated"
                                      : "the log ends",
                    fmt_count(ahead->committed - ahead->skipped).text);
    }
    describe_rest(&finding->doc, 2, offsets_ahead.count, MOST_ROWS);
}
