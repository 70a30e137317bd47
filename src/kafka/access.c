#include "kafka/access.h"

#include "auth/credentials.h"
#include "auth/tls_context.h"

bool access_ready(Access *access, Fault *fault)
{
    const Security *security = access->security;
    if (security_has_tls(security) && !access->tls) {
        Error error;
        access->tls = tls_context_new(&security->tls, &error);
        if (!access->tls)
            return fault_set(fault, FAULT_SETTINGS, "%s", error.message);
    }
    if (security_has_sasl(security) && !access->credentials) {
        const SaslMechanism *mechanism = sasl_mechanism(security->sasl.mechanism);
        if (!mechanism)
            return fault_set(fault, FAULT_SETTINGS, "kmedic cannot log in with %s",
                             mechanism_names[security->sasl.mechanism]);
        access->credentials = credentials_new(&security->sasl, mechanism);
    }
    return true;
}

void access_free(Access *access)
{
    SSL_CTX_free(access->tls);
    credentials_release(access->credentials);
    access->tls = NULL;
    access->credentials = NULL;
}
