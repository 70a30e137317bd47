/* What a change of a topic's min ISR risks, and which lowered values have not been put back. */
#pragma once

#include "model/snapshot.h"

#define MIN_ISR_KEY "min.insync.replicas"

/* Why the topic's min ISR must not be changed now, with the way out; or NULL. Needs PART_ELIGIBLE. */
const char *min_isr_hazard(Arena *arena, const Snapshot *snapshot, const Topic *topic);

/* The min ISR of a topic whose own setting is this. For NULL that is the brokers', or UNKNOWN if none of
 * them showed it. */
int32_t min_isr_when_set_to(const Snapshot *snapshot, const char *value);
/* Whether this is a lowered min ISR, and the snapshot does not show it to be back. */
bool min_isr_is_owed(const Snapshot *snapshot, const Debt *debt);
