/* What a client's connections to one kind of listener share: the settings, the TLS context, the credentials.
 */
#pragma once

#include "auth/sasl.h"
#include "config/settings.h"
#include "kafka/fault.h"

#include <openssl/types.h>

/* Set the first two, which must outlive it, and end with security_context_free. */
typedef struct SecurityContext {
    const Security *security;
    const AddressMap *map;
    SSL_CTX *tls;             /* once ready, NULL exactly when the protocol has no TLS */
    Credentials *credentials; /* likewise for SASL */
} SecurityContext;

/* Reads the stores, the first time that it succeeds. Fails with FAULT_SETTINGS. */
bool security_context_ready(SecurityContext *context, Fault *fault);
void security_context_free(SecurityContext *context);
