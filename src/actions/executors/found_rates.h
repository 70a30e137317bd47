/* Throttle rates that somebody else has set. A broker has one rate in each direction for all reassignments,
 * and operators may share nothing but the cluster, so the cluster's state decides whose a rate is. */
#pragma once

#include "actions/runner/job.h"

/* Whether the snapshot shows a reassignment that is not the plan's. */
bool others_are_moving(Job *job, const Snapshot *snapshot);
/* Whether one of those has listed its replica on this broker as throttled, in the rate's direction. */
bool others_use_rate(Job *job, const Snapshot *snapshot, const char *broker, const char *key);

/* What the journal says of this very value, or NULL if the plan has not met it. */
const FoundRate *found_rate(const Job *job, const char *broker, const char *key, const char *value);
/* Whether it seemed to belong to a reassignment. Any other is a permanent config. */
bool found_rate_has_owner(const FoundRate *found);

/* Finds who may depend on these rates, and journals that. False if the scan or the journal failed. */
bool found_rates_record(Job *job, const ConfigChanges *rates);
/* The part of that which judges a snapshot of all topics. The result is in the scratch arena. */
FoundRate found_rates_users(Job *job, const Snapshot *snapshot);

/* Whether a rate must stay as it is, unless an operator asks for another: a reassignment was using it, and
 * the job's latest snapshots show that others are still moving replicas. */
bool found_rate_is_shared(Job *job, const FoundRate *found);
/* Whether a rate that the plan found is still wanted, going by a snapshot of all topics. Nobody would remove
 * one that is put back after its reassignment has ended. */
bool found_rate_is_wanted(Job *job, const FoundRate *found, const Snapshot *snapshot);
