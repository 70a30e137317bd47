/* SCRAM-SHA-256 and -512 (RFC 5802). Like Kafka, it takes the password as it is, without SASLprep. */
#pragma once

#include "auth/sasl.h"

SaslStep scram_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error);
/* What round 0 does, with a nonce that is given instead of drawn. */
void scram_open(SaslSession *session, const char *nonce, Buf *response);
