/* Partitions with no leader, and what an unclean election leaves behind. */
#include "base/string_set.h"
#include "base/text.h"
#include "model/checks/checks.h"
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
    FOR_EACH (const Partition *, partition, survey->offline) {
        bool survives = false;
        FOR_EACH_ID (id, partition_replicas(*partition)) {
            if (partition_awaits_broker(snapshot, *partition, id))
                awaited = ids_with(survey->arena, awaited, id);
            ReplicaState state = replica_state(snapshot, *partition, id);
            survives = survives || (state != REPLICA_DOWN && state != REPLICA_FAILED_DIR);
        }
        PartitionList *list = survives ? &with_copy : &without;
        LIST_ADD(survey->arena, *list, *partition);
    }

    Finding *finding =
        survey_report(survey, FINDING_PARTITIONS_OFFLINE, SEVERITY_CRITICAL, "%s offline: no reads or writes",
                      words_which_partitions(survey->arena, snapshot, &survey->offline));
    finding->brokers = ids_sorted(survey->arena, awaited);
    finding->partitions = survey->offline;
    if (awaited.count > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "The last in-sync copies are on %s. A return with the disks intact loses nothing.",
                fmt_nodes("broker", finding->brokers).text);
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
    const Topic *offsets = snapshot_topic(snapshot, OFFSETS_TOPIC);
    const Topic *transactions = snapshot_topic(snapshot, TRANSACTIONS_TOPIC);
    PartitionList hit = {0};
    size_t of_groups = 0;
    FOR_EACH (const Partition *, partition, survey->offline) {
        const Topic *topic = partition_topic(snapshot, *partition);
        of_groups += topic == offsets;
        if (topic == offsets || topic == transactions)
            LIST_ADD(survey->arena, hit, *partition);
    }
    if (hit.count == 0)
        return;

    const char *who = of_groups == hit.count ? "consumer groups" : "groups and transactions";
    Finding *finding =
        survey_report(survey, FINDING_COORDINATOR_OFFLINE, SEVERITY_CRITICAL,
                      "some %s have no coordinator, on any topic", of_groups ? who : "transactions");
    if (of_groups > 0)
        doc_add(&finding->doc, ROLE_TEXT, 0,
                "Offline in " OFFSETS_TOPIC
                ": %zu of %zu. The groups kept there cannot join or commit, and are "
                "missing from every list of groups. An unclean election there can erase their commits.",
                of_groups, offsets->count);
    if (of_groups < hit.count)
        doc_add(
            &finding->doc, ROLE_TEXT, 0,
            "Offline in " TRANSACTIONS_TOPIC ": %zu of %zu. The transactions kept there cannot begin or end, "
            "and read_committed consumers wait for them. An unclean election there can leave them hanging.",
            hit.count - of_groups, transactions->count);
    survey_attach(survey, finding, hit);
}

static void show_last_leader(const Survey *survey, Doc *doc, const Partition *partition)
{
    Survivors survivors = survivors_of(survey->arena, survey->snapshot, partition);
    const Copy *own = partition_copy(partition, survivors.kafka.broker);
    Buf text = {0};
    buf_printf(&text, "%s: broker %d ends at %s", partition_name(survey->arena, survey->snapshot, partition),
               survivors.kafka.broker, fmt_count(own ? own->log_end : UNKNOWN).text);
    FOR_EACH (const Copy, copy, survivors.ranked)
        if (copy->broker != survivors.kafka.broker)
            buf_printf(&text, ", broker %d at %s", copy->broker, fmt_count(copy->log_end).text);
    doc_add(doc, ROLE_TEXT, 2, "%s", buf_text(&text));
    buf_free(&text);
}

void check_last_leaders(Survey *survey)
{
    PartitionList endangered = {0};
    IdList leaders = {0};
    FOR_EACH (const Partition *, partition, survey->offline) {
        if (last_leader_endangers(survey->snapshot, *partition)) {
            LIST_ADD(survey->arena, endangered, *partition);
            leaders = ids_with(survey->arena, leaders, kafka_pick(survey->snapshot, *partition).broker);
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
        "The last leader is back from a crash, and no replica is eligible. At the next change of any kind, "
        "even "
        "another broker's start, Kafka elects it whatever it holds, and the others cut their logs to match.");
    for (size_t i = 0; i < MIN_OF(endangered.count, MOST_ROWS); i++)
        show_last_leader(survey, &finding->doc, endangered.items[i]);
    doc_add(&finding->doc, ROLE_CRITICAL, 0, "Stop %s, elect the best copy, and only then start it again.",
            who.text);
}

static void report_unchecked_groups(Survey *survey)
{
    const char *error = survey->snapshot->parts[PART_GROUPS].error;
    StringSet groups = {0};
    FOR_EACH (const Cut, cut, survey->snapshot->past.cuts) {
        FOR_EACH (const GroupOffset, then, cut->groups) {
            const Group *group = snapshot_group(survey->snapshot, then->group);
            const char *why = group ? group->error : survey->snapshot->parts[PART_GROUPS].error;
            if (why && string_set_add(survey->arena, &groups, then->group))
                error = why;
        }
    }
    if (groups.list.count == 0)
        return;
    Finding *finding = survey_report(survey, FINDING_GROUP_PAST_CUT, SEVERITY_WARNING,
                                     "%s had read past a cut, and cannot be checked now",
                                     words_which(survey->arena, "group", &groups.list));
    doc_add(&finding->doc, ROLE_TEXT, 0, "The commits of %s could not be read: %s.",
            words_names(survey->arena, &groups.list), error);
}

void check_groups(Survey *survey)
{
    OverrunList overruns = overruns_of(survey->arena, survey->snapshot, NULL);
    if (overruns.count == 0) {
        report_unchecked_groups(survey);
        return;
    }
    StringList groups = {0};
    int64_t skipped = 0;
    FOR_EACH (const Overrun, overrun, overruns) {
        if (groups.count == 0 || !text_equal(groups.items[groups.count - 1], overrun->group))
            LIST_ADD(survey->arena, groups, overrun->group);
        if (__builtin_add_overflow(skipped, overrun->committed - overrun->rewind_to, &skipped))
            skipped = INT64_MAX;
    }

    Finding *finding = survey_report(
        survey, FINDING_GROUP_PAST_CUT, SEVERITY_CRITICAL, "%s read past a cut, and can skip %s",
        words_which(survey->arena, "group", &groups), fmt_counted(skipped, "new record").text);
    doc_add(
        &finding->doc, ROLE_TEXT, 0,
        "New records reuse the offsets that were lost. A group that resumes from its old commit skips them, "
        "with a lag that looks normal. Stop its consumers and rewind it.");
    bool *listed = ARENA_ARRAY(survey->arena, bool, survey->snapshot->partitions.count);
    FOR_EACH (const Overrun, overrun, overruns) {
        const Partition *partition = snapshot_partition(survey->snapshot, overrun->topic, overrun->partition);
        if (partition && !listed[partition - survey->snapshot->partitions.items]) {
            listed[partition - survey->snapshot->partitions.items] = true;
            LIST_ADD(survey->arena, finding->partitions, partition);
        }
        if (overrun - overruns.items < MOST_ROWS)
            doc_add(&finding->doc, ROLE_TEXT, 2, "%s on %s-%d: committed %s, and the log %s at %s",
                    overrun->group, overrun->topic, overrun->partition, fmt_count(overrun->committed).text,
                    overrun->cut ? "was cut" : "ends", fmt_count(overrun->rewind_to).text);
    }
    if (overruns.count > MOST_ROWS)
        doc_add(&finding->doc, ROLE_DIM, 2, "and %zu more", overruns.count - MOST_ROWS);
}
