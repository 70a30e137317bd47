#include "actions/loss.h"

#include "actions/targets.h"
#include "actions/wording.h"
#include "base/text.h"
#include "model/health.h"
#include "model/survivors.h"

enum {
    GROUPS_SHOWN = 5,
};

void loss_gather(const Intent *intent, Observer *observer, Snapshot *snapshot)
{
    PartitionList targets = targets_of(&snapshot->arena, intent, snapshot, partition_is_offline);
    if (targets.count == 0)
        return;
    observer_read_copies(observer, snapshot, &targets, COPY_EPOCHS | COPY_SIZES);
    observer_read_groups(observer, snapshot, &targets, NULL);
}

bool loss_skips(Plan *plan, const Snapshot *snapshot, const Partition *partition)
{
    if (partition_is_offline(snapshot, partition))
        return false;
    plan_skip(plan, snapshot, partition, "it is not offline: broker %d leads it", partition->leader);
    return true;
}

static bool touches(const Plan *plan, const char *topic)
{
    FOR_EACH (const PlanRow, row, plan->rows)
        if (text_equal(row->topic, topic))
            return true;
    return false;
}

static void warn_of_internal_topics(Plan *plan)
{
    if (touches(plan, OFFSETS_TOPIC))
        plan_warn(plan, OFFSETS_TOPIC " holds the groups' commits. A group whose commits are lost reads its "
                                      "topics again, healthy ones too, or jumps to their end.");
    if (touches(plan, TRANSACTIONS_TOPIC))
        plan_warn(plan,
                  TRANSACTIONS_TOPIC " holds the state of transactions. One that it forgets can hang, "
                                     "and block read_committed consumers of any topic that it wrote to.");
}

static void warn_of_old_leaders(Plan *plan, const Snapshot *snapshot)
{
    IdList absent = {0};
    FOR_EACH (const PlanRow, row, plan->rows) {
        const Partition *partition = snapshot_partition(snapshot, row->topic, row->partition);
        FOR_EACH_ID (broker, row->before)
            if (!replica_is_live(snapshot, partition, broker))
                absent = ids_with(&plan->arena, absent, broker);
    }
    if (absent.count > 0)
        plan_warn(plan,
                  "The lost records may still be on the disks of %s, which will erase them on starting. Copy "
                  "the partition directories first.",
                  fmt_nodes("broker", ids_sorted(&plan->arena, absent)).text);
}

/* The winner becomes the whole ISR. */
static void warn_of_min_isr(Plan *plan, const Snapshot *snapshot)
{
    Tally waiting = {0}, blocked = {0}, unknown = {0};
    FOR_EACH (const PlanRow, row, plan->rows) {
        int64_t min_isr = snapshot_topic(snapshot, row->topic)->min_isr;
        int64_t needed = MIN_OF(min_isr, (int64_t)row->replicas.count);
        size_t live = ids_contain(row->before, row->leader) ? row->candidates.count : row->replicas.count;
        if (min_isr == UNKNOWN)
            tally_add(&unknown, row->topic, row->partition);
        else if (needed > 1)
            tally_add((int64_t)live >= needed ? &waiting : &blocked, row->topic, row->partition);
    }
    if (blocked.count > 0)
        plan_warn(
            plan,
            "Writes with acks=all to %s will still fail: too few replicas run to meet min ISR. They work "
            "again once evacuate has replaced the lost ones.",
            tally_text(&plan->arena, blocked));
    if (waiting.count > 0)
        plan_warn(plan,
                  "Writes with acks=all to %s fail until enough followers have caught up to meet min ISR.",
                  tally_text(&plan->arena, waiting));
    if (unknown.count > 0)
        plan_warn(plan, "The min ISR of %s is not known, so writes with acks=all may still fail afterwards.",
                  tally_text(&plan->arena, unknown));
}

/* Why a group may have been missed, or NULL. */
static const char *groups_doubt(const Snapshot *snapshot)
{
    if (!snapshot_knows(snapshot, PART_GROUPS))
        return targets_why_unknown(snapshot, PART_GROUPS);
    FOR_EACH (const Group, group, snapshot->groups)
        if (group->error)
            return group->error;
    const Topic *offsets = snapshot_topic(snapshot, OFFSETS_TOPIC);
    for (size_t i = 0; offsets && i < offsets->count; i++)
        if (partition_is_offline(snapshot, &snapshot->partitions.items[offsets->first + i]))
            return "part of " OFFSETS_TOPIC " is offline, which hides its groups";
    return NULL;
}

void loss_finish(Plan *plan, const Snapshot *snapshot)
{
    plan->loses_data = true;
    warn_of_internal_topics(plan);
    warn_of_old_leaders(plan, snapshot);
    warn_of_min_isr(plan, snapshot);
    const char *doubt = groups_doubt(snapshot);
    plan->groups_complete = !doubt;
    if (doubt)
        plan_warn(plan,
                  "Not every consumer group could be checked (%s), so others may have read past the cut.",
                  doubt);
}

void loss_explain_total(const Plan *plan, Doc *doc)
{
    int64_t lost = 0;
    FOR_EACH (const PlanRow, row, plan->rows)
        lost += MAX_OF(row->lost_at_least, 0);
    if (lost > 0)
        doc_add(doc, ROLE_CRITICAL, 0, "This loses at least %s, and cannot be undone.",
                fmt_counted(lost, "record").text);
    else
        doc_add(doc, ROLE_CRITICAL, 0,
                "This can lose records, and cannot be undone. Nothing shows how many.");
    doc_add(doc, ROLE_TEXT, 0, "Do it only if every in-sync copy is gone for good.");
}

void loss_explain_groups(const PlanRow *row, int64_t end, Doc *doc)
{
    for (size_t i = 0; i < MIN_OF(row->groups.count, GROUPS_SHOWN); i++) {
        const GroupOffset *group = &row->groups.items[i];
        doc_add(doc, ROLE_WARNING, 2, "Group %s has committed %s, which is %s past the cut.", group->group,
                fmt_count(group->committed).text, fmt_count(group->committed - end).text);
    }
    wording_rest(row->groups.count, GROUPS_SHOWN, "more group", doc);
    if (row->groups.count > 0)
        doc_add(doc, ROLE_TEXT, 2, "Rewind %s to %s afterwards, or %s can skip new records without a sign.",
                row->groups.count == 1 ? "it" : "them", fmt_count(end).text,
                row->groups.count == 1 ? "it" : "they");
}
