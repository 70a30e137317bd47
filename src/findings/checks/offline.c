/* Partitions with no leader, and what an unclean election leaves behind. */
#include "base/string_set.h"
#include "base/text.h"
#include "findings/checks/checks.h"
#include "model/internal_topics.h"
#include "model/survivors.h"

enum {
    MOST_ROWS = 12,
};

void check_offline(Survey *survey)
{
    const Snapshot *snapshot = survey->snapshot;
    if (survey->offline.count == 0)
        return;
    IdList awaited = {0};
    PartitionList with_copy = {0}, without = {0};
    bool endangered = false;
    FOR_EACH (const Partition *, partition, survey->offline) {
        bool survives = false;
        FOR_EACH_ID (id, partition_replicas(*partition)) {
            if (partition_awaits_broker(snapshot, *partition, id))
                awaited = ids_with(survey->arena, awaited, id);
            ReplicaState state = replica_state(snapshot, *partition, id);
            survives = survives || (state != REPLICA_DOWN && state != REPLICA_FAILED_DIR);
        }
        endangered = endangered || last_leader_endangers(snapshot, *partition);
        PartitionList *list = survives ? &with_copy : &without;
        LIST_ADD(survey->arena, *list, *partition);
    }

    Finding *finding =
        survey_report(survey, FINDING_PARTITIONS_OFFLINE, SEVERITY_CRITICAL, "%s offline: no reads or writes",
                      words_which_partitions(survey->arena, snapshot, &survey->offline));
    finding->brokers = ids_sorted(survey->arena, awaited);
    finding->partitions = survey->offline;
    if (awaited.count > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0, "The last in-sync copies are on %s. %s",
                fmt_nodes("broker", finding->brokers).text,
                endangered
                    ? "Start no broker before you have stopped the last leader: see empty-leader-waiting."
                    : "A return with the disks intact loses nothing.");
    if (with_copy.count > 0)
        doc_add(
            &finding->doc, ROLE_TEXT, 0,
            "Another copy is left, for an unclean election as the last resort: %s. Do not reassign before "
            "electing: a new, empty replica would win.",
            words_partitions(survey->arena, snapshot, &with_copy));
    if (without.count > 0)
        doc_add(&finding->doc, ROLE_WARNING, 0, "No copy is left on a running broker: %s.",
                words_partitions(survey->arena, snapshot, &without));
}

void check_coordinators(Survey *survey)
{
    const Snapshot *snapshot = survey->snapshot;
    PartitionList hit = {0};
    StringList clients = {0};
    Doc doc = {.arena = survey->arena};
    for (const InternalTopic *internal = internal_topics; internal->name; internal++) {
        const Topic *topic = internal->clients ? snapshot_topic(snapshot, internal->name) : NULL;
        size_t before = hit.count;
        FOR_EACH (const Partition *, partition, survey->offline)
            if (partition_topic(snapshot, *partition) == topic)
                LIST_ADD(survey->arena, hit, *partition);
        if (!topic || hit.count == before)
            continue;
        LIST_ADD(survey->arena, clients, internal->clients);
        doc_add(&doc, ROLE_TEXT, 0, "Offline in %s: %zu of %zu. %s", topic->name, hit.count - before,
                topic->count, internal->while_offline);
    }
    if (hit.count == 0)
        return;

    Finding *finding =
        survey_report(survey, FINDING_COORDINATOR_OFFLINE, SEVERITY_CRITICAL,
                      "some %s have no coordinator, on any topic", words_names(survey->arena, &clients));
    finding->doc = doc;
    survey_attach(survey, finding, hit);
}

static void show_last_leader(const Survey *survey, Doc *doc, const Partition *partition)
{
    Survivors survivors = survivors_of(survey->arena, survey->snapshot, partition);
    int32_t leader = partition_waiting_leader(partition);
    const ReplicaLog *own = partition_log(partition, leader);
    Buf text = {0};
    buf_printf(&text, "%s: broker %d ends at %s", partition_name(survey->arena, survey->snapshot, partition),
               leader, fmt_count(own ? own->log_end : UNKNOWN).text);
    FOR_EACH (const ReplicaLog, log, survivors.ranked)
        if (log->broker != leader)
            buf_printf(&text, ", broker %d at %s", log->broker, fmt_count(log->log_end).text);
    doc_add(doc, ROLE_TEXT, 2, "%s", buf_text(&text));
    buf_free(&text);
}

void check_last_leaders(Survey *survey)
{
    PartitionList endangered = {0};
    IdList leaders = {0}, eligible = {0};
    FOR_EACH (const Partition *, partition, survey->offline) {
        if (last_leader_endangers(survey->snapshot, *partition)) {
            LIST_ADD(survey->arena, endangered, *partition);
            leaders = ids_with(survey->arena, leaders, partition_waiting_leader(*partition));
            eligible = ids_union(survey->arena, eligible, partition_detail(*partition)->eligible);
        }
    }
    if (endangered.count == 0)
        return;

    Short who = fmt_nodes("broker", leaders);
    Finding *finding = survey_report(survey, FINDING_EMPTY_LEADER_WAITING, SEVERITY_CRITICAL,
                                     "stop %s now: the next change can erase %s", who.text,
                                     words_which_partitions(survey->arena, survey->snapshot, &endangered));
    finding->brokers = leaders;
    finding->partitions = endangered;
    doc_add(
        &finding->doc, ROLE_TEXT, 0,
        "The last leader is back from a crash. Once no other replica is eligible, any change, even another "
        "broker's start, makes Kafka elect it whatever it holds. The others then truncate their logs to "
        "match.");
    for (size_t i = 0; i < MIN_OF(endangered.count, MOST_ROWS); i++)
        show_last_leader(survey, &finding->doc, endangered.items[i]);
    eligible = ids_minus(survey->arena, eligible, leaders);
    if (eligible.count > 0)
        doc_add(
            &finding->doc, ROLE_CRITICAL, 0,
            "Stop %s. Then start %s, and use elect-unclean on what stays offline. Only then start %s again.",
            who.text, fmt_nodes("broker", ids_sorted(survey->arena, eligible)).text, who.text);
    else
        doc_add(&finding->doc, ROLE_CRITICAL, 0,
                "Stop %s, elect the best copy, and only then start it again.", who.text);
}

static void report_unchecked_groups(Survey *survey)
{
    const char *error = survey->snapshot->parts[PART_GROUPS].error;
    StringSet groups = {0};
    FOR_EACH (const Truncation, truncation, survey->snapshot->past.truncations) {
        FOR_EACH (const GroupOffset, then, truncation->groups) {
            const Group *group = snapshot_group(survey->snapshot, then->group);
            const char *why = group ? group->error : survey->snapshot->parts[PART_GROUPS].error;
            if (why && string_set_add(survey->arena, &groups, then->group))
                error = why;
        }
    }
    if (groups.list.count == 0)
        return;
    Finding *finding = survey_report(survey, FINDING_GROUP_PAST_TRUNCATION, SEVERITY_WARNING,
                                     "%s had read past a cut, and cannot be checked now",
                                     words_which(survey->arena, "group", &groups.list));
    doc_add(&finding->doc, ROLE_TEXT, 0, "The commits of %s could not be read: %s.",
            words_names(survey->arena, &groups.list), error);
}

void check_groups(Survey *survey)
{
    OffsetsPastTruncation offsets_ahead = offsets_past_truncation(survey->arena, survey->snapshot, NULL);
    if (offsets_ahead.count == 0) {
        report_unchecked_groups(survey);
        return;
    }
    StringList groups = {0};
    int64_t skipped = 0;
    size_t doubtful = 0;
    FOR_EACH (const OffsetPastTruncation, ahead, offsets_ahead) {
        doubtful += ahead->epoch_only;
        if (groups.count == 0 || !text_equal(groups.items[groups.count - 1], ahead->group))
            LIST_ADD(survey->arena, groups, ahead->group);
        if (__builtin_add_overflow(skipped, ahead->skipped, &skipped))
            skipped = INT64_MAX;
    }

    bool proven = doubtful < offsets_ahead.count;
    Finding *finding =
        survey_report(survey, FINDING_GROUP_PAST_TRUNCATION, proven ? SEVERITY_CRITICAL : SEVERITY_WARNING,
                      "%s %s past a cut, and can skip %s", words_which(survey->arena, "group", &groups),
                      proven ? "read" : "may have read", fmt_counted(skipped, "new record").text);
    doc_add(
        &finding->doc, ROLE_TEXT, 0,
        "New records reuse the offsets that were lost. A group that resumes from its old commit skips them, "
        "with a lag that looks normal. Stop its consumers and rewind it.");
    if (doubtful > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "Where only the commit's epoch shows the cut, ask first whether there was an unclean "
                "election. Some clients, such as Sarama, commit stale epochs, which look the same after any "
                "change of leader.");
    bool *listed = ARENA_ARRAY(survey->arena, bool, survey->snapshot->partitions.count);
    FOR_EACH (const OffsetPastTruncation, ahead, offsets_ahead) {
        const Partition *partition = snapshot_partition(survey->snapshot, ahead->topic, ahead->partition);
        if (partition && !listed[partition - survey->snapshot->partitions.items]) {
            listed[partition - survey->snapshot->partitions.items] = true;
            LIST_ADD(survey->arena, finding->partitions, partition);
        }
        if (ahead - offsets_ahead.items < MOST_ROWS)
            doc_add(&finding->doc, ROLE_TEXT, 2, "%s on %s-%d: committed %s, and %s at %s", ahead->group,
                    ahead->topic, ahead->partition, fmt_count(ahead->committed).text,
                    ahead->epoch_only ? "only its epoch shows a cut"
                    : ahead->exact    ? "the log was cut"
                                      : "the log ends",
                    fmt_count(ahead->committed - ahead->skipped).text);
    }
    if (offsets_ahead.count > MOST_ROWS)
        doc_add(&finding->doc, ROLE_DIM, 2, "and %zu more", offsets_ahead.count - MOST_ROWS);
}
