/* OAUTHBEARER (RFC 7628), and the sources of its tokens. */
#pragma once

#include "auth/sasl.h"

bool oauth_fetch(const SaslSettings *settings, const char *host, Arena *arena, Token *token, Error *error);
SaslStep oauth_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error);
