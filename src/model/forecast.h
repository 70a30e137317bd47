/* What some stops and starts do to one partition: who leads it afterwards, and which logs lose records. It
 * asks controller.h, takes every case of what is not known, and reports the worst: how a dead broker stopped,
 * when a new disk is reported, the order of the brokers, Kafka's release, an unread ELR or config.
 *
 * Pure functions. What they return lives in the arena, and may point into the snapshot. A partition whose
 * leader stays costs next to nothing, and partitions that differ only in their brokers' ids share the work.
 */
#pragma once

#include "model/controller.h"

/* What the operator knows. A dead broker in neither list has its disks. */
typedef struct DiskAnswers {
    IdList lost;  /* these will never return */
    IdList empty; /* these have lost their disks, whether they run now or are to be started */
} DiskAnswers;

/* Name every broker that starts, not only the partition's own: any start can elect a leader. */
typedef struct Scenario {
    DiskAnswers disks;
    IdList stops;      /* first these stop cleanly, in any order */
    IdList starts;     /* then these start together. One that runs, and does not stop, is left out */
    bool other_starts; /* and so does some broker with no replica here */
} Scenario;

/* A log with no LogLoss is kept. */
typedef enum LogFate {
    FATE_DOOMED,    /* its broker stays down, and truncates it as soon as it starts */
    FATE_TRUNCATED, /* its broker runs */
} LogFate;

/* In rising order. */
typedef enum Certainty {
    CERTAINTY_STATE_UNREAD, /* only if the ELR, a config or a log directory is as bad as it can be */
    CERTAINTY_LOG_UNREAD,   /* that broker can be elected, and what it holds is not known */
    CERTAINTY_SEEN,         /* in some order of events, a broker leads that is known to hold less */
} Certainty;

typedef struct LogLoss {
    int32_t broker; /* whose log loses committed records */
    LogFate fate;
    Certainty certainty;
    int32_t leader;    /* the one that holds less */
    ElectionRule rule; /* ELECTED_NOBODY: the present leader holds less already */
    int64_t offset;    /* the first record that it loses, or UNKNOWN */
    int64_t records;   /* UNKNOWN for a log that was not read */
} LogLoss;

typedef struct Forecast {
    IdList leaders;       /* each broker that leads afterwards in some case */
    bool may_be_offline;  /* in some case nobody does */
    bool elects_from_isr; /* no case has a leader from outside the present ISR */
    LIST(LogLoss) losses; /* in the order of the replicas; for each, the most certain */
    unsigned assumed;     /* the bits of Assumed, if an election is in question */
} Forecast;

/* With an empty scenario, it shows the logs that are doomed now: that takes `disks`, and the leader's log
 * with its epochs. A leader that nobody calls empty, and elections that are over, are for start_risks.h. */
Forecast forecast_of(Arena *arena, const Snapshot *snapshot, const Partition *partition,
                     const Scenario *scenario);

/* Whether it has a loss that is CERTAINTY_SEEN. */
bool forecast_loses(const Forecast *forecast);

/* Whether a log that was read with its epochs has no record from before the partition's leader epoch. */
bool log_is_since_election(const ReplicaLog *log, const Partition *partition);

/* The replicas on brokers that are down, and not lost. */
IdList forecast_dead_replicas(Arena *arena, const Snapshot *snapshot, const Partition *partition,
                              DiskAnswers disks);

/* The running broker that holds less than another replica of this offline partition, and that Kafka would
 * elect by itself once other brokers start. It must be stopped first. NO_NODE if there is none. */
int32_t forecast_waiting_leader(const Snapshot *snapshot, const Partition *partition, DiskAnswers disks);

/* Whether the controller saw it hold every committed record, when the partition last took writes. */
bool replica_was_in_sync(const Partition *partition, int32_t broker);
