/* The causes that a log can show. */
#pragma once

#include "base/base.h"

/* Deepest first: a cause may bring about those after it. */
typedef enum CauseId {
    CAUSE_DISK_FULL,
    CAUSE_OPEN_FILES,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_CLUSTER_ID_MISMATCH,
    CAUSE_CORRUPT_LOG,
    CAUSE_LOG_DIR_OFFLINE,
    CAUSE_TLS,
    CAUSE_SASL,
    CAUSE_ZK_SESSION,
    CAUSE_ELECTION_CHURN,
    CAUSE_CONTROLLER_UNREACHABLE,
    CAUSE_TOPIC_ID_MISMATCH,
    CAUSE_RECORD_TOO_LARGE,
    CAUSE_TRUNCATION,
    CAUSE_OFFSET_OUT_OF_RANGE,
    CAUSE_CONNECTION,
    CAUSE_FENCED_EPOCH,
    CAUSE_UNKNOWN_TOPIC,
    CAUSE_NOT_LEADER,
    CAUSE_ISR_FLAPPING,
    CAUSE_NOT_ENOUGH_REPLICAS,
    CAUSE_COUNT,
} CauseId;

typedef struct Cause {
    const char *id;      /* "disk-full" */
    const char *title;   /* a few words, with no full stop */
    const char *meaning; /* what it means, and where to look */
    const char *runbook;
    bool symptom; /* it says what hurts, and not why */
} Cause;

extern const Cause cause_table[CAUSE_COUNT];

/* NULL if there is none of that id. */
const Cause *cause_find(const char *id);
