/* What replicas.c and reverts.c share: the partitions that have a leader, sorted by what they still need. */
#pragma once

#include "recovery/step.h"

typedef struct Restoration {
    Outage *outage;
    bool forecast;
    IdList receivers;
    bool *receives; /* by place in Snapshot.brokers */
    bool any_cordoned;

    PartitionList to_cancel, stuck, moving, cordoned, behind, unreported;
    PartitionList on_lost;   /* to evacuate */
    PartitionList on_failed; /* the same, from the log directories of `failed` too */
    IdList lost, failed, followers;
    bool lacks_spares, refuses_writes, out_of_place;
    int32_t *lowered_to; /* by topic: the fewest replicas that an evacuation leaves it; or 0 */
} Restoration;

/* Kafka refuses any list that names a cordoned broker. */
bool restoration_names_cordoned(const Restoration *work, const Partition *partition);

/* These add steps. `replicas` has, by topic, how many it is left with, or 0; it is used up. */
void reverts_lower_min_isr(Restoration *work, int32_t *replicas, const char *reason);
void reverts_add_factors(Restoration *work);
void reverts_add_min_isr(Outage *outage);
