#include "kafka/security_context.h"

#include "auth/credentials.h"
#include "auth/tls_context.h"

bool security_context_ready(SecurityContext *context, Fault *fault)
{
    const Security *security = context->security;
    if (security_has_tls(security) && !context->tls) {
        Error error;
        context->tls = tls_context_new(&security->tls, &error);
        if (!context->tls)
            return fault_set(fault, FAULT_SETTINGS, "%s", error.message);
    }
    if (security_has_sasl(security) && !context->credentials)
        context->credentials = credentials_for(&security->sasl);
    return true;
}

void security_context_free(SecurityContext *context)
{
    SSL_CTX_free(context->tls);
    credentials_release(context->credentials);
    context->tls = NULL;
    context->credentials = NULL;
}
