#include "kafka/fault.h"

#include <stdio.h>

bool fault_set(Fault *fault, FaultKind kind, const char *format, ...)
{
    if (!fault)
        return false;
    fault->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_security(Fault *fault, SecurityError security_error, const char *format, ...)
{
    if (!fault)
        return false;
    fault->kind = security_error >= SECURITY_SASL_WANTED ? FAULT_SASL : FAULT_TLS;
    fault->security_error = security_error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    return false;
}

bool fault_refused(Fault *fault, int code, const char *words)
{
    if (fault)
        *fault = (Fault){.stage = STAGE_READY, .sent = true, .code = code};
    /* The words beside a denial can be a dump of the whole request, and never name the permission. */
    bool explained = words && *words && !kafka_code_is_denial(code);
    return fault_set(fault, FAULT_KAFKA, "%s%s%s", kafka_code_text(code).text, explained ? ": " : "",
                     explained ? words : "");
}

bool fault_may_have_applied(const Fault *fault)
{
    return fault->sent && (fault->kind != FAULT_KAFKA || kafka_code_is_uncertain(fault->code));
}
