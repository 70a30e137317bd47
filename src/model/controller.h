/* Kafka's controller as one pure function: a partition's state and an event give the next state. It holds
 * every rule about who leads, and who is in the ISR and the ELR. Like the controller, it never looks at a
 * log.
 *
 * A state owns nothing. Its lists are views of the snapshot, of an event's lists or of the arena, and are
 * never written to, so a copy of a state is free. Only a list that changes takes memory. */
#pragma once

#include "model/snapshot.h"

/* Each stands for the releases up to the next one, and is here for what it changed. */
typedef enum ControllerVersion {
    CONTROLLER_ZOOKEEPER,
    CONTROLLER_KRAFT_3_0,
    CONTROLLER_KRAFT_3_7, /* it knows which log directory holds a replica */
    CONTROLLER_KRAFT_3_8, /* a reassignment ends only when the whole target is in sync */
    CONTROLLER_KRAFT_3_9, /* it obeys unclean.leader.election.enable */
    CONTROLLER_KRAFT_4_0, /* it can keep an ELR, and forgets it when a replica reports its directory */
    CONTROLLER_KRAFT_4_3, /* it no longer does; the whole target is needed only for fewer replicas */
} ControllerVersion;

typedef struct PartitionState {
    ControllerVersion version;
    bool keeps_elr;

    IdList replicas, adding, removing;
    int32_t leader;      /* or NO_NODE */
    IdList isr, elr;     /* their order means nothing. Without an ELR, the ISR keeps its last member */
    int32_t last_leader; /* the last known leader: only with an ELR, and while there is no leader */
    IdList wiped_elr;    /* those that a change of min ISR took out of the ELR: see kraft_step */

    int32_t min_isr; /* as configured */
    /* The controller caps min ISR by the replica count of the topic's partition 0. It is 0 in that one. */
    size_t min_isr_cap;
    bool unclean_enabled;

    /* The replicas that cannot be elected. */
    IdList fenced;     /* the broker is down, starting or shutting down */
    IdList failed;     /* the log directory has failed */
    IdList unreported; /* the broker has a new disk, and has not yet said that the replica is on it */
} PartitionState;

/* A broker's start is one of the three registrations, then EVENT_UNFENCE. With a new disk there is also
 * EVENT_REPORT_DISK, before or after the unfencing. Give these to every partition: the start of a broker that
 * holds no replica can elect a leader too. */
typedef enum ControllerEventKind {
    EVENT_FENCE,             /* `broker` has crashed or shuts down cleanly: the controller does the same */
    EVENT_REGISTER_CLEAN,    /* `broker`, after a clean stop. A directory that had failed works again */
    EVENT_REGISTER_CRASHED,  /* the same after a crash */
    EVENT_REGISTER_NEW_DISK, /* `broker`, newly formatted */
    EVENT_UNFENCE,           /* `broker` */
    EVENT_REPORT_DISK,       /* `broker` says which working directory has its replica */
    EVENT_FAIL_DIRECTORY,    /* the one with the replica of `broker`, which runs on */
    EVENT_SHRINK_ISR,        /* the leader drops `broker` */
    EVENT_EXPAND_ISR,        /* the leader adds `broker`. This is how a reassignment ends */
    EVENT_REASSIGN,          /* to `target`; a reorder too */
    EVENT_CANCEL,
    EVENT_ELECT_PREFERRED,
    EVENT_ELECT_UNCLEAN,
    EVENT_SET_MIN_ISR,      /* to `value` */
    EVENT_SET_UNCLEAN,      /* unclean.leader.election.enable, to `value` */
    EVENT_PERIODIC_UNCLEAN, /* KRaft's own election, every five minutes, where that setting is on */
} ControllerEventKind;

typedef struct ControllerEvent {
    ControllerEventKind kind;
    int32_t broker;
    int32_t value;
    IdList target;
    IdList target_fenced; /* those brokers of `target` that are down. Others may be named too */
} ControllerEvent;

/* The rules by which a leader is chosen, in the order in which they are tried. Each takes the first replica
 * of the list that fits it and can be elected. */
typedef enum ElectionRule {
    ELECTED_NOBODY, /* the leader is the same, or there is none */
    ELECTED_FROM_ISR,
    ELECTED_FROM_ELR,    /* the ISR is empty */
    ELECTED_LAST_LEADER, /* ISR and ELR are empty. Any change elects it, whatever it holds */
    ELECTED_UNCLEANLY,   /* any replica: the only rule that a reorder can steer */
} ElectionRule;

typedef struct Transition {
    PartitionState state;
    ElectionRule rule; /* by which state.leader was chosen in this step */
    bool refused;      /* Kafka answers a reassignment, a cancel or a change of the ISR with an error */
} Transition;

Transition controller_step(Arena *arena, const PartitionState *state, ControllerEvent event);

/* Whether it is a replica, its broker is active, and its log directory is online. */
bool controller_can_elect(const PartitionState *state, int32_t broker);

/* What a snapshot did not show, and what the state has in its place. */
typedef enum Assumed {
    ASSUMED_MODE = 1 << 0,         /* KRaft or ZooKeeper: KRaft */
    ASSUMED_ELR = 1 << 1,          /* it may have members, or a last known leader: none */
    ASSUMED_MIN_ISR = 1 << 2,      /* 1 */
    ASSUMED_UNCLEAN = 1 << 3,      /* off */
    ASSUMED_REASSIGNMENT = 1 << 4, /* none */
    ASSUMED_BROKERS = 1 << 5,      /* whether a replica's broker runs: it does */
    ASSUMED_CURRENT = 1 << 6,      /* the brokers serve old metadata: nothing has changed since */
} Assumed;

typedef struct ObservedState {
    PartitionState state;
    unsigned assumed;
    /* No snapshot shows the controller's release. It is from this one to state.version. */
    ControllerVersion oldest;
} ObservedState;

/* The state lasts as long as the arena and the snapshot. How a broker stopped, and what disk it has now, is
 * not part of it: the caller says so by its choice of registration. */
ObservedState controller_observe(Arena *arena, const Snapshot *snapshot, const Partition *partition);
