/* The facts that rest on what a person has said about the dead brokers' disks. */
#include "runbook/facts.h"

#include "runbook/summary.h"

/* Of the dead brokers that hold replicas. A partial scan cannot show that there is none. */
static Value dead_brokers_with(const Facts *facts, DiskAnswer answer)
{
    const ClusterSummary *summary = facts->summary;
    if (!facts->disks || (summary->lost.count == 0 && !(summary->complete && summary->states_known)))
        return VALUE_UNKNOWN;
    return value_brokers(ids_common(facts->arena, summary->lost, facts->disks->brokers[answer]));
}

static Value read_undecided_brokers(const Facts *facts)
{
    return dead_brokers_with(facts, DISKS_UNDECIDED);
}

static Value read_intact_brokers(const Facts *facts)
{
    return dead_brokers_with(facts, DISKS_INTACT);
}

static Value read_empty_brokers(const Facts *facts)
{
    return dead_brokers_with(facts, DISKS_EMPTY);
}

static Value read_gone_brokers(const Facts *facts)
{
    return dead_brokers_with(facts, DISKS_LOST);
}

static Value read_recovery_steps(const Facts *facts)
{
    return facts->recovery ? value_number((int64_t)facts->recovery->steps.count) : VALUE_UNKNOWN;
}

const Fact recovery_facts[] = {
    {"undecided_brokers", TYPE_BROKERS, OF_CLUSTER, read_undecided_brokers,
     "the lost_brokers of which nobody has said whether they are coming back"},
    {"intact_brokers", TYPE_BROKERS, OF_CLUSTER, read_intact_brokers,
     "those that are coming back with their disks"},
    {"empty_brokers", TYPE_BROKERS, OF_CLUSTER, read_empty_brokers,
     "those that are coming back with empty disks"},
    {"gone_brokers", TYPE_BROKERS, OF_CLUSTER, read_gone_brokers, "those that are never coming back"},
    {"recovery_steps", TYPE_NUMBER, OF_CLUSTER, read_recovery_steps,
     "how many steps `recover` has left; unknown while a broker is undecided"},
    {0},
};
