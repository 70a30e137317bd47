/* The one question that a recovery asks: is a dead broker coming back, and with what disks? */
#pragma once

#include "recovery/recovery.h"

typedef enum DiskAnswer {
    DISKS_UNDECIDED,
    DISKS_INTACT,
    DISKS_EMPTY,
    DISKS_LOST,
    DISKS_ANSWER_COUNT,
} DiskAnswer;

typedef struct DiskAnswerInfo {
    const char *name;        /* in the journal and in JSON */
    const char *words;       /* it follows a broker's name: "broker 1: never coming back" */
    const char *choice;      /* it answers the question */
    const char *consequence; /* of choosing it */
} DiskAnswerInfo;

extern const DiskAnswerInfo disk_answer_table[DISKS_ANSWER_COUNT];

/* The brokers, by their answer. The undecided are those that are down, hold replicas, and have none. */
typedef struct DiskDecisions {
    IdList brokers[DISKS_ANSWER_COUNT];
} DiskDecisions;

/* DISKS_UNDECIDED for any other name, and for NULL. */
DiskAnswer disk_answer_named(const char *name);
/* DISKS_UNDECIDED too for a broker that needs no answer. */
DiskAnswer disks_answer_of(const DiskDecisions *decisions, int32_t broker);
/* Whether a recovery can be worked out. */
bool disks_are_decided(const DiskDecisions *decisions);
DiskAnswers disks_for_recovery(const DiskDecisions *decisions);
/* As `recover` reads its options: a dead broker in neither list has its disks. */
DiskDecisions disks_from_options(Arena *arena, DiskAnswers answers, IdList dead);

/* "Is broker 1 coming back?" */
const char *disks_question(Arena *arena, IdList brokers);
/* "broker 1: never coming back; brokers 2 and 3: ..."; NULL if there is no answer. */
const char *disks_words(Arena *arena, const DiskDecisions *decisions);
/* " --lost 1 --empty 2,3", or nothing. */
const char *disks_options(Arena *arena, DiskAnswers answers);
