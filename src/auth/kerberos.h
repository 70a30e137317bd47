/* The SASL mechanism GSSAPI (RFC 4752), with tickets from auth/tickets.h. */
#pragma once

#include "auth/sasl.h"

bool kerberos_prepare(SaslSession *session, Error *error);
SaslStep kerberos_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error);
void kerberos_end(SaslSession *session);
void kerberos_describe(const SaslSettings *settings, Arena *arena, PropertyList *properties);

/* Makes GSSAPI use the token's cache on the calling thread, whichever library calls it there. */
bool kerberos_use_on_thread(const Token *token, Error *error);
