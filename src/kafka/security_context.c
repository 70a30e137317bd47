#include "kafka/security_context.h"

#include "auth/credentials.h"
#include "auth/tls_context.h"

bool security_context_ready(SecurityContext *access, Fault *fault)
{
    const Security *security = access->security;
    if (security_has_tls(security) && !access->tls) {
        Error error;
        access->tls = tls_context_new(&security->tls, &error);
        if (!access->tls)
            return fault_set(fault, FAULT_SETTINGS, "%s", error.message);
    }
    if (security_has_sasl(security) && !access->credentials)
        access->credentials = credentials_for(&security->sasl);
    return true;
}

void security_context_free(SecurityContext *access)
{
    SSL_CTX_free(access->tls);
    credentials_release(access->credentials);
    access->tls = NULL;
    access->credentials = NULL;
}
