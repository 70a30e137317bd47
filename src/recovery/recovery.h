/* The steps from an outage to a healthy cluster. They are a pure function of a snapshot and of what the
 * operator knows about the dead brokers, so do the first and ask again, with the same answers, until none is
 * left. What is returned lives in the arena, and points into the snapshot. */
#pragma once

#include "base/doc.h"
#include "base/error.h"
#include "model/forecast.h"

typedef enum RecoveryKind {
    RECOVERY_STOP,  /* cleanly, one after the other */
    RECOVERY_START, /* in any order */
    RECOVERY_WAIT,
    RECOVERY_PLAN,
    RECOVERY_CHOOSE, /* every option loses something that another keeps */
} RecoveryKind;

typedef LIST(struct RecoveryStep) RecoverySteps;

typedef struct ErasedLog {
    const Partition *partition;
    int32_t broker;
    int64_t records; /* at most; UNKNOWN for a log that cannot be read, as no dead broker's can */
} ErasedLog;

typedef LIST(ErasedLog) ErasedLogs;

typedef struct RecoveryOption {
    const char *title;
    const char *loses; /* whole sentences */
    ErasedLogs erases;
    RecoverySteps steps;
} RecoveryOption;

typedef struct RecoveryStep {
    RecoveryKind kind;
    const char *title;    /* one short line: "Start brokers 2 and 3" */
    const char *why;      /* whole sentences */
    IdList brokers;       /* to stop, to start, or that are waited for */
    StringList arguments; /* of `kmedic plan`, beginning with the action */
    bool loses_data;
    const char *loses;        /* whole sentences; NULL if it loses nothing */
    PartitionList partitions; /* those that it is for; if it loses data, exactly those that do */
    /* It rests on how earlier steps turn out: it may change or prove needless, and its plan may not draft
     * yet. Never the first step. */
    bool forecast;
    bool needs_person; /* false for a plan, and for a wait that ends by itself */
    LIST(RecoveryOption) options;
} RecoveryStep;

typedef struct Recovery {
    RecoverySteps steps; /* empty only if the cluster was seen to be healthy */
    const char *remark;  /* whole sentences on what no step can put right yet; or NULL */
    /* What the steps rest on, and no snapshot will show once their brokers have stopped. Give it to
     * recovery_remember before the steps are shown. */
    SeenLogsList to_remember;
    /* The same for a loss that the first step makes final with no plan, which the report would miss; or NULL.
     */
    const char *to_note;
} Recovery;

/* Fails with STATUS_BAD_INPUT for a broker that is in both lists, is called lost while it runs, or is called
 * empty and is not one of the cluster's. Any snapshot will do: what was not read makes a `wait`. */
bool recovery_of(Arena *arena, const Snapshot *snapshot, DiskAnswers answers, Recovery *recovery,
                 Error *error);
/* The part of that check that needs no cluster. */
bool recovery_check_answers(DiskAnswers answers, Error *error);

/* Besides a full scan, the steps need the replicas' logs of these partitions, with their epochs. */
PartitionList recovery_logs_wanted(Arena *arena, const Snapshot *snapshot, DiskAnswers answers);
/* And the groups' offsets on these, some of which may be named twice. A scan has them on a small cluster. */
PartitionList recovery_groups_wanted(Arena *arena, const Snapshot *snapshot, DiskAnswers answers);

const char *recovery_kind_name(RecoveryKind kind); /* stop, start, wait, plan, choose */
/* The numbered steps, each with its reason and its loss; or a line that says that there is none. */
void recovery_explain(const Recovery *recovery, Doc *doc);
/* What stands below one step's title there: the reason, the loss, the command and the options. */
void recovery_explain_step(const RecoveryStep *step, int indent, Doc *doc);
