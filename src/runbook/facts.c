#include "runbook/facts.h"

#include "base/text.h"
#include "runbook/tally.h"

#define LIST_FACTS(table) table,

static const Fact *const tables[] = {FACT_TABLES(LIST_FACTS)};

const Fact *fact_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Fact *fact = tables[i]; fact->name; fact++)
            if (index-- == 0)
                return fact;
    return NULL;
}

const Fact *fact_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Fact *fact = tables[i]; fact->name; fact++)
            if (text_equal(fact->name, name))
                return fact;
    return NULL;
}

Subject subject_of_list(Type type)
{
    static const Subject subjects[] = {
        [TYPE_BROKERS] = OF_BROKER, [TYPE_PARTITIONS] = OF_PARTITION, [TYPE_TEXTS] = OF_ITEM,
        [TYPE_TOPICS] = OF_TOPIC,   [TYPE_VOTERS] = OF_VOTER,         [TYPE_FOLLOWERS] = OF_FOLLOWER,
    };
    return subjects[type];
}

bool facts_focus(Facts *facts, Type type, Value list, size_t index)
{
    switch (subject_of_list(type)) {
    case OF_BROKER:
        facts->broker = list.brokers.ids[index];
        return snapshot_broker(facts->snapshot, facts->broker) != NULL;
    case OF_TOPIC:
        facts->topic = snapshot_topic(facts->snapshot, list.texts.items[index]);
        return facts->topic != NULL;
    case OF_PARTITION:
        facts->partition = list.partitions.items[index];
        return true;
    case OF_VOTER:
        facts->voter = list.brokers.ids[index];
        return true;
    case OF_FOLLOWER:
        facts->follower = list.members.items[index].data;
        return true;
    default:
        facts->item = list.texts.items[index];
        return true;
    }
}

Facts facts_gather(Arena *arena, const Snapshot *snapshot, const FindingList *findings)
{
    const Tally *tally = tally_of(arena, snapshot, counts_of(snapshot), broker_loads(arena, snapshot));
    return (Facts){.arena = arena, .snapshot = snapshot, .findings = findings, .tally = tally};
}

/* The part of a look, beyond the partitions, without which a finding cannot be ruled out. */
static const Part evidence[FINDING_COUNT] = {
    [FINDING_QUORUM_NO_LEADER] = PART_QUORUM,
    [FINDING_TWO_LEADERS] = PART_QUORUM,
    [FINDING_ELECTION_CHURN] = PART_QUORUM,
    [FINDING_STALE_METADATA] = PART_QUORUM,
    [FINDING_DUPLICATE_NODE_ID] = PART_QUORUM,
    [FINDING_BROKER_STARTING] = PART_QUORUM,
    [FINDING_VOTER_DISK_REPLACED] = PART_QUORUM,
    [FINDING_VOTER_DOWN] = PART_QUORUM,
    [FINDING_VOTER_BEHIND] = PART_QUORUM,
    [FINDING_BROKER_UNREACHABLE] = PART_REACH,
    [FINDING_GROUP_PAST_CUT] = PART_GROUPS,
    [FINDING_RF_BELOW_MIN_ISR] = PART_MIN_ISR,
    [FINDING_UNDER_MIN_ISR] = PART_MIN_ISR,
    [FINDING_MIN_ISR_LOWERED] = PART_MIN_ISR,
    [FINDING_MIN_ISR_EQUALS_RF] = PART_MIN_ISR,
    [FINDING_DISK_FILLING] = PART_LOG_DIRS,
    [FINDING_MOVE_STALLED] = PART_MOVES,
    [FINDING_ORPHAN_THROTTLE] = PART_MOVES,
    [FINDING_UNCLEAN_ELECTION_ENABLED] = PART_TOPIC_CONFIGS,
    [FINDING_AUTO_CREATE_SINGLE_REPLICA] = PART_BROKER_CONFIGS,
    [FINDING_FETCH_SIZE_MISMATCH] = PART_BROKER_CONFIGS,
};

Value facts_finding(const Facts *facts, const char *id)
{
    if (findings_find(facts->findings, id))
        return value_flag(true);
    Part part = evidence[finding_kind(id) - finding_kinds];
    bool moot = part == PART_QUORUM && snapshot_lacks_quorum(facts->snapshot);
    bool looked = facts->tally->complete && (moot || snapshot_knows(facts->snapshot, part));
    return looked ? value_flag(false) : VALUE_UNKNOWN;
}
