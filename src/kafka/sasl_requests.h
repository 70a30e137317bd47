/* SaslHandshake and SaslAuthenticate, which only a connection that is opening sends. */
#pragma once

#include "kafka/request.h"

typedef struct SaslHandshakeReply {
    int code;
    StringList mechanisms; /* that the listener has enabled */
} SaslHandshakeReply;

typedef struct SaslAuthenticateReply {
    int code;
    const char *words; /* or NULL */
    int64_t lifetime;  /* of the login, in milliseconds; 0 if it has no end */
} SaslAuthenticateReply;

/* The decoders fail only on a malformed reply: a code is the caller's to judge. */
Request sasl_handshake_request(const char *mechanism);
bool sasl_handshake_decode(Payload payload, Arena *arena, SaslHandshakeReply *reply, Fault *fault);
Request sasl_authenticate_request(const Buf *response);
bool sasl_authenticate_decode(Payload payload, Arena *arena, SaslAuthenticateReply *reply, Buf *challenge,
                              Fault *fault);
