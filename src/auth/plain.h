/* SASL PLAIN (RFC 4616). */
#pragma once

#include "auth/sasl.h"

SaslStep plain_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error);
