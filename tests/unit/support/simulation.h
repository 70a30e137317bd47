/* A small cluster in memory: the model of the controller, logs that are truncated and copied as Kafka's are,
 * and what a journal would remember. A mistake fails the running test. */
#pragma once

#include "actions/plan/plan.h"
#include "model/controller.h"

enum {
    SIM_BROKERS = 6, /* their ids are from 1 */
    SIM_TOPICS = 4,
    SIM_PARTITIONS = 24,
    SIM_RECORDS = 24,
};

typedef struct SimRecord {
    int16_t epoch, id;
} SimRecord;

typedef struct SimLog {
    int count;
    SimRecord records[SIM_RECORDS];
} SimLog;

typedef struct SimBroker {
    bool exists, runs, crashed, new_disk, failed_dir;
} SimBroker;

typedef struct SimPartition {
    int topic, index;
    PartitionState state;
    int32_t epoch;
    SimLog logs[SIM_BROKERS + 1];
    SeenLogs seen;
} SimPartition;

typedef struct Simulation {
    Arena arena;
    uint64_t dice;
    ControllerVersion version;
    bool keeps_elr;
    int64_t now;
    int16_t last_id;
    SimBroker brokers[SIM_BROKERS + 1];
    int topic_count, count;
    SimPartition partitions[SIM_PARTITIONS]; /* by topic */
    Past past;                               /* its truncations and reverts */
    Buf story;
} Simulation;

#define FOR_EACH_SIM_PARTITION(each, sim)                                                                    \
    for (SimPartition *each = (sim)->partitions; each < (sim)->partitions + (sim)->count; each++)

Simulation *sim_new(uint64_t seed, ControllerVersion version, bool keeps_elr, int brokers);
void sim_free(Simulation *sim);
/* From 0 to below `sides`. */
int sim_roll(Simulation *sim, int sides);
void sim_tell(Simulation *sim, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds to the last topic if `topic` is that one. */
void sim_add_partition(Simulation *sim, int topic, IdList replicas, int32_t min_isr, bool unclean);
/* The same one as in a snapshot of the simulation. */
SimPartition *sim_partition(Simulation *sim, const char *topic, int32_t index);
void sim_event(Simulation *sim, SimPartition *partition, ControllerEvent event);

/* With acks=all, so nothing is written under min ISR. */
void sim_write(Simulation *sim, SimPartition *partition);
void sim_stop(Simulation *sim, int32_t broker, bool crash);
void sim_wipe(Simulation *sim, int32_t broker);
/* A new disk may be reported only by the next sim_settle. Followers truncate at once, and join only then. */
void sim_start(Simulation *sim, int32_t broker);
void sim_settle(Simulation *sim);

/* As a scan would see it, with the logs of the offline partitions. The caller releases it. */
Snapshot *sim_scan(Simulation *sim);
void sim_read_logs(Simulation *sim, Snapshot *snapshot, PartitionList partitions);
void sim_remember(Simulation *sim, SeenLogsList list);
/* Does what the runner would. */
void sim_apply(Simulation *sim, const Plan *plan);
void sim_undo(Simulation *sim, const char *plan);
