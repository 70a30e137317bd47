/* rewind-group: sets a stopped group back to the truncation point of an unclean election, so that it does not
 * skip the new records that reuse the lost offsets. */
#include "actions/actions.h"
#include "actions/executors/executors.h"
#include "actions/plan/wording.h"
#include "actions/planning/targets.h"
#include "base/text.h"
#include "model/commit_epoch.h"
#include "model/survivors.h"

#include <inttypes.h>
#include <string.h>

static void gather(const Intent *intent, Collector *collector, Snapshot *snapshot);
static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error);
static bool admits(const Plan *plan, const PlanRow *row, Error *error);
static Reverse reverse;
static void explain(const Plan *plan, size_t row_limit, Doc *doc);
static void explain_command(const Plan *plan, Doc *doc);

const Action rewind_group_action = {
    .name = "rewind-group",
    .usage = "--group G",
    .summary = "set a stopped group back to an election's truncation point",
    .takes = ARG_BIT(ARG_GROUP),
    .requires = ARG_BIT(ARG_GROUP),
    .gather = gather,
    .draft = draft,
    .admits = admits,
    .explain = explain,
    .explain_command = explain_command,
    .effect = EFFECT_REWINDS_GROUP,
    .reverse = reverse,
    .executor = &offset_commit_executor,
};

enum {
    COMMANDS_SHOWN = 3,
};

static void gather(const Intent *intent, Collector *collector, Snapshot *snapshot)
{
    const char *name = intent->group;
    collector_read_groups(collector, snapshot, NULL, &(StringList){.items = &name, .count = 1});
}

static bool check_group(const Snapshot *snapshot, const char *name, Error *error)
{
    const Group *group = snapshot_group(snapshot, name);
    if (!group && !snapshot_knows(snapshot, PART_GROUPS))
        return FAIL(error, STATUS_REFUSED, "group \"%s\" is not visible, and may be hidden: %s", name,
                    targets_why_unknown(snapshot, PART_GROUPS));
    if (!group)
        return FAIL(error, STATUS_BAD_INPUT, "the cluster has no group \"%s\"", name);
    if (group->error)
        return FAIL(error, STATUS_REFUSED, "the committed offsets of group \"%s\" cannot be read: %s", name,
                    group->error);
    return true;
}

/* Why it is not known whether a committed offset is past a truncation point, or NULL. */
static const char *why_unchecked(const CommittedOffset *commit, const Partition *partition)
{
    if (commit->log_end == UNKNOWN)
        return "the end of its log cannot be read";
    if (commit_predates_leader(commit, partition) && commit->epoch_end == UNKNOWN)
        return "the end of the committed epoch cannot be read";
    return NULL;
}

static bool journal_has_truncation(const Snapshot *snapshot, const CommittedOffset *commit)
{
    FOR_EACH (const Truncation, truncation, snapshot->past.truncations)
        if (truncation->partition == commit->partition && text_equal(truncation->topic, commit->topic))
            return true;
    return false;
}

/* Whether the log may have been truncated below a committed offset, and have regrown, with nothing to show
 * it. */
static bool could_hide_truncation(const Snapshot *snapshot, const CommittedOffset *commit,
                                  const Partition *partition)
{
    return commit->epoch == UNKNOWN && partition->leader_epoch != 0 && commit->offset <= commit->log_end &&
           commit->offset > MAX_OF(commit->log_start, 0) && !journal_has_truncation(snapshot, commit);
}

static void tell_unchecked(Plan *plan, const Snapshot *snapshot, const Group *group)
{
    PartitionCount unproven = {0}, stale = {0};
    FOR_EACH (const CommittedOffset, commit, group->commits) {
        const Partition *partition = snapshot_partition(snapshot, commit->topic, commit->partition);
        const char *why = partition ? why_unchecked(commit, partition) : NULL;
        if (why)
            plan_skip(plan, snapshot, partition, "%s: draft this again once it has a leader that answers",
                      why);
        else if (partition && could_hide_truncation(snapshot, commit, partition))
            partition_count_add(&unproven, commit->topic, commit->partition);
        else if (group_is_running(group) && commit_truncated_at(commit) != UNKNOWN)
            partition_count_add(&stale, commit->topic, commit->partition);
    }
    wording_warn(plan, stale,
                 "The group's committed offset on %s is past the end of its leader epoch. The group is "
                 "running, so that epoch is taken to be stale. If there was an unclean election, stop the "
                 "group and draft this again.");
    wording_warn(plan, unproven,
                 "The group's committed offset on %s has no leader epoch, so an unclean election that is not "
                 "in this journal cannot be detected.");
}

static void add_rows(Plan *plan, const Snapshot *snapshot, const Group *group,
                     const OffsetsPastTruncation *offsets_ahead)
{
    PartitionCount inexact = {0}, by_epoch = {0};
    FOR_EACH (const OffsetPastTruncation, ahead, *offsets_ahead) {
        const Partition *partition = snapshot_partition(snapshot, ahead->topic, ahead->partition);
        const CommittedOffset *commit = group_offset(group, ahead->topic, ahead->partition);
        if (!partition || why_unchecked(commit, partition))
            continue;
        if (ahead->rewind_to == UNKNOWN) {
            plan_skip(plan, snapshot, partition,
                      "nothing shows where its log was truncated, or where it starts: draft this again on "
                      "the live cluster");
            continue;
        }
        PlanRow *row = plan_add_row(plan, snapshot, partition);
        row->committed = ahead->committed;
        row->offset = ahead->rewind_to;
        if (!ahead->exact)
            partition_count_add(&inexact, row->topic, row->partition);
        if (!ahead->journalled && commit_truncated_at(commit) != UNKNOWN)
            partition_count_add(&by_epoch, row->topic, row->partition);
    }
    wording_warn(
        plan, inexact,
        "Neither the journal nor the committed offset shows where %s was truncated. The group goes back to "
        "the earliest possible truncation point, and may read many records twice. If you know the time of "
        "the election, use kafka-consumer-groups.sh --reset-offsets --to-datetime instead.");
    wording_warn(plan, by_epoch,
                 "The new offset on %s comes from the leader epoch that the group committed. Some clients, "
                 "such as Sarama, commit stale epochs. With such a client, the group reads again all that "
                 "came after that epoch, even if no record was lost.");
}

/* A name that cannot be typed, or is too long to, is left out. */
static const char *phrase(Plan *plan)
{
    const char *named = arena_printf(&plan->arena, "rewind %s", plan->group);
    for (const char *at = plan->group; *at; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~')
            return "rewind the group";
    return strlen(named) < CONFIRM_LIMIT ? named : "rewind the group";
}

static bool draft(const Intent *intent, const Snapshot *snapshot, Plan *plan, Error *error)
{
    if (!check_group(snapshot, intent->group, error))
        return false;
    const Group *group = snapshot_group(snapshot, intent->group);
    OffsetsPastTruncation offsets_ahead = offsets_past_truncation(&plan->arena, snapshot, group->id);
    if (offsets_ahead.count > 0 && group->is_share)
        return FAIL(error, STATUS_REFUSED,
                    "\"%s\" is a share group, which kmedic cannot rewind: stop its consumers, and use "
                    "kafka-share-groups.sh --reset-offsets (Kafka 4.2 or later) with --to-datetime and the "
                    "time of the election",
                    group->id);
    if (offsets_ahead.count > 0 && group_is_running(group))
        return FAIL(error, STATUS_REFUSED,
                    "group \"%s\" is running (%s), and Kafka sets only a stopped group's offsets: stop all "
                    "its consumers, draft this again, and start them afterwards",
                    group->id, group->state);

    plan->group = arena_strdup(&plan->arena, group->id);
    add_rows(plan, snapshot, group, &offsets_ahead);
    tell_unchecked(plan, snapshot, group);
    if (plan_is_empty(plan))
        return true;
    plan->confirm = phrase(plan);
    plan->summary = wording_phrase(plan, arena_printf(&plan->arena, "%s on", plan->confirm));
    return true;
}

static void reverse_row(Plan *plan, const Snapshot *snapshot, const Group *group, const PlanRow *row,
                        const Partition *partition)
{
    const CommittedOffset *commit = group_offset(group, row->topic, row->partition);
    if (commit && commit->offset == row->committed)
        return;
    if (!commit || commit->offset != row->offset) {
        plan_skip(plan, snapshot, partition, "the group's committed offset has changed since");
    } else if (commit->log_end == UNKNOWN) {
        plan_skip(plan, snapshot, partition, "the end of its log cannot be read");
    } else if (row->committed > commit->log_end) {
        plan_skip(plan, snapshot, partition,
                  "the earlier committed offset, %s, is past the log end, %s, so consumers would reset their "
                  "offsets",
                  fmt_count(row->committed).text, fmt_count(commit->log_end).text);
    } else {
        PlanRow *back = plan_add_row(plan, snapshot, partition);
        back->committed = row->offset;
        back->offset = row->committed;
    }
}

static bool reverse(const Intent *intent, const Snapshot *snapshot, const Run *run, Plan *plan, Error *error)
{
    (void)intent;
    plan->group = arena_strdup(&plan->arena, run->plan->group);
    const Group *group = snapshot_group(snapshot, plan->group);
    if (!group || group->error)
        return FAIL(error, STATUS_REFUSED, "the committed offsets of group %s cannot be read: %s",
                    plan->group, group ? group->error : targets_why_unknown(snapshot, PART_GROUPS));
    if (group_is_running(group))
        return FAIL(error, STATUS_REFUSED, "group %s is running (%s): stop its consumers first", plan->group,
                    group->state);

    for (size_t i = 0; i < run->plan->rows.count; i++) {
        const Partition *partition = targets_changed(plan, snapshot, run, i);
        if (partition)
            reverse_row(plan, snapshot, group, &run->plan->rows.items[i], partition);
    }
    int64_t passed = 0;
    FOR_EACH (const PlanRow, row, plan->rows)
        passed += MAX_OF(row->offset - row->committed, 0);
    if (passed > 0)
        plan_warn(plan, "The group will never read the %s between the two committed offsets.",
                  fmt_counted(passed, "offset").text);
    if (!plan_is_empty(plan)) {
        plan->confirm = wording_phrase(plan, passed > 0 ? "skip records on" : "rewind");
        plan->summary = arena_printf(&plan->arena, "put back the committed offsets of group %s on %s",
                                     plan->group, fmt_counted((int64_t)plan->rows.count, "partition").text);
    }
    return true;
}

static bool admits(const Plan *plan, const PlanRow *row, Error *error)
{
    bool back = row->offset < row->committed;
    if (plan->group && row->offset >= 0 && row->committed >= 0 && (back || plan->undoes) &&
        ids_equal(row->before, row->replicas))
        return true;
    return FAIL(error, STATUS_BAD_INPUT, "a rewind names its group, and moves a committed offset back");
}

static void cells(Table *table, const PlanRow *row)
{
    TABLE_ROW(table, fmt_count(row->committed).text, fmt_count(row->offset).text);
}

static void explain(const Plan *plan, size_t row_limit, Doc *doc)
{
    if (plan->undoes)
        doc_add(doc, ROLE_WARNING, 0,
                "Group %s gets its earlier committed offsets back, and skips the records in between.",
                plan->group);
    else
        doc_add(doc, ROLE_TEXT, 0,
                "Group %s has committed offsets whose records were lost. New records reuse those offsets, "
                "and the group would skip the new records.",
                plan->group);
    doc_add(doc, ROLE_TEXT, 0, "Keep its consumers stopped until this is done.");
    wording_table(plan, row_limit, TABLE_CELLS("PARTITION", ">COMMITTED", ">AFTERWARDS"), cells, doc);
}

static void explain_command(const Plan *plan, Doc *doc)
{
    wording_kafka_intro(false, doc);
    for (size_t i = 0; i < MIN_OF(plan->rows.count, COMMANDS_SHOWN); i++) {
        const PlanRow *row = &plan->rows.items[i];
        Buf options = {0};
        buf_puts(&options, "--group ");
        text_shell_word(&options, plan->group);
        buf_puts(&options, " --topic ");
        text_shell_word(&options, arena_printf(doc->arena, "%s:%d", row->topic, row->partition));
        doc_add(doc, ROLE_COMMAND, 2,
                "kafka-consumer-groups.sh --bootstrap-server \"$BROKERS\" --reset-offsets \\");
        doc_add(doc, ROLE_COMMAND, 4, "%s --to-offset %" PRId64 " --execute", buf_text(&options),
                row->offset);
        buf_free(&options);
    }
    wording_rest(plan->rows.count, COMMANDS_SHOWN, "more partition", doc);
}
