/* Throttle rates that somebody else has set. A broker has one rate in each direction for all reassignments,
 * and operators may share nothing but the cluster, so the cluster's state decides whose a rate is. */
#pragma once

#include "actions/run/job.h"

/* What the journal says of this very value, or NULL if the plan has not met it. */
const FoundRate *found_rate(const Job *job, const char *broker, const char *key, const char *value);
/* Whether it seemed to belong to a reassignment. Any other is a lasting setting. */
bool found_rate_has_owner(const FoundRate *found);

/* Looks at who may depend on these rates, and journals that. False if the look or the journal failed. */
bool found_rates_record(Job *job, const ConfigChanges *rates);
/* The part of that which judges a look at all topics. The result is in the scratch arena. */
FoundRate found_rates_users(Job *job, const Snapshot *snapshot);

/* Whether a rate must stay as it is, going by the job's latest look: a reassignment was using it, others are
 * still moving replicas, and no operator has asked for a rate since. */
bool found_rate_is_shared(Job *job, const FoundRate *found);
/* Whether a rate that the plan replaced is still wanted. `snapshot` has the moves, and the found topics with
 * their settings. Nobody would remove a rate that is put back after its reassignment has ended. */
bool found_rate_is_wanted(Job *job, const FoundRate *found, const Snapshot *snapshot);
