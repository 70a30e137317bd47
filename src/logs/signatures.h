/* The messages that show a cause, and those that show one has passed. */
#pragma once

#include "logs/cause.h"

/* What it takes for a message to be reported. */
typedef enum Weight {
    CERTAIN, /* nothing: a healthy cluster never logs it */
    PASSING, /* a restart logs it too, so it must last, or be going on at the log's end */
    STICKS,  /* it is logged once and holds, so no recovery may follow it */
    REPEATS, /* it must recur: for one partition, or in one epoch after another */
    WEIGHT_COUNT,

    RECOVERY,    /* not a fault: it ends the passing causes in `resolves` */
    CONTEXT,     /* not a fault: it names the follower and leader for a message that follows */
    UNEXPLAINED, /* an error whatever its level, which by itself names no cause */
    IRRELEVANT,  /* whatever else the message holds, it shows nothing */
} Weight;

#define CAUSE_BIT(cause) (UINT32_C(1) << (cause))

enum {
    SHORTEST_PHRASE = 11
};

typedef struct Signature {
    const char *phrase; /* exact, and at least SHORTEST_PHRASE long */
    const char *with;   /* the message must hold this too; or NULL */
    CauseId cause;
    Weight weight;
    int least;         /* how many of them it takes, if more than one */
    uint32_t resolves; /* CAUSE_BITs */
} Signature;

extern const Signature signature_table[];
extern const size_t signature_count;
