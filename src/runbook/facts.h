/* The table of what a runbook can know of a cluster. Checking, evaluation and the manual come from it. */
#pragma once

#include "model/findings.h"
#include "runbook/value.h"

/* What a `for` is repeating over, as bits. The facts of a subject exist only inside such a loop. */
typedef enum Subject {
    OF_CLUSTER = 0,
    OF_BROKER = 1 << 0,
    OF_PARTITION = 1 << 1,
    OF_ITEM = 1 << 2,
} Subject;

typedef struct Facts {
    Arena *arena; /* for the values, which may also point into the snapshot */
    const Snapshot *snapshot;
    const FindingList *findings;
    const struct Tally *tally;
    int32_t broker;
    const Partition *partition;
    const char *item;
} Facts;

typedef struct Fact {
    const char *name;
    Type type;
    Subject subject;
    Value (*read)(const Facts *facts);
    const char *help;
} Fact;

/* The table's two halves. Each ends with a row whose name is NULL. */
extern const Fact cluster_facts[], loop_facts[];

/* Each fact in turn, from 0; NULL after the last. */
const Fact *fact_at(size_t index);
/* NULL if there is none of that name. */
const Fact *fact_find(const char *name);
/* What a loop over a list of this type is about. */
Subject subject_of_list(Type type);

Facts facts_gather(Arena *arena, const Snapshot *snapshot, const FindingList *findings);
/* Whether the cluster has a finding; unknown if it has none and the look could not have shown one. */
Value facts_finding(const Facts *facts, const char *id);
