/* Why a call failed, and how far it got. */
#pragma once

#include "kafka/codes.h"

/* A connection passes through these in order. */
typedef enum Stage {
    STAGE_RESOLVE,
    STAGE_CONNECT,
    STAGE_VERSIONS,
    STAGE_READY,
} Stage;

typedef enum FaultKind {
    FAULT_NONE,
    FAULT_NETWORK, /* no such name, refused, reset or closed */
    FAULT_TIMEOUT,
    FAULT_CANCELLED,
    FAULT_PROTOCOL,    /* the bytes were not the reply that was due */
    FAULT_UNSUPPORTED, /* the listener does not serve this request */
    FAULT_FORBIDDEN,   /* a change, on a client that may only look */
    FAULT_KAFKA,       /* the node refused the whole request: see `code` */
} FaultKind;

typedef struct Fault {
    FaultKind kind;
    Stage stage;
    bool sent;         /* false only if no byte of the request left this process */
    int code;          /* with FAULT_KAFKA; otherwise 0 */
    char message[400]; /* "cannot connect: connection refused"; it does not name the node */
} Fault;

/* Sets the kind and the message, and keeps the rest. Always false. */
bool fault_set(Fault *fault, FaultKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Sets all of it, for a refusal with a code and perhaps the node's own words. Always false. */
bool fault_refused(Fault *fault, int code, const char *words);
/* For a change that failed: true if its outcome is unknown, false if nothing changed. */
bool fault_may_have_applied(const Fault *fault);
