/* The steps of `recover` as a runbook shows them. A view owns all its text, so it outlives the snapshot. */
#pragma once

#include "runbook/disks.h"
#include "runbook/summary.h"

/* What has to happen next. */
typedef enum RecoveryTurn {
    TURN_PENDING, /* the steps are still being worked out */
    TURN_ANSWER,  /* a broker is undecided, or the answers do not fit the cluster */
    TURN_PERSON,  /* something that kmedic cannot do, such as starting a broker */
    TURN_WAIT,
    TURN_REVIEW,
    TURN_CHOOSE,
    TURN_DONE,
} RecoveryTurn;

typedef struct OptionView {
    const char *title, *loses;
    Doc steps;
    StringList plan; /* the arguments of `kmedic plan`, if a plan is its first step; else empty */
} OptionView;

typedef struct RecoveryView {
    RecoveryTurn turn;
    bool loses_data;      /* the next plan */
    const char *question; /* NULL unless a broker is undecided */
    Doc brief; /* the next step with its loss, the titles of the others, and the next one's reason */
    Doc whole;
    LIST(OptionView) options; /* of a choice that is next */
} RecoveryView;

/* `summary` is NULL while a broker is undecided, or the steps are pending. */
const RecoveryView *recovery_view(Arena *arena, const DiskDecisions *decisions,
                                  const RecoverySummary *summary);
