#include "auth/plain.h"

SaslStep plain_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error)
{
    (void)challenge;
    (void)error;
    if (session->round > 0)
        return SASL_DONE;
    buf_putc(response, '\0');
    buf_puts(response, session->settings->username);
    buf_putc(response, '\0');
    buf_puts(response, session->settings->password);
    return SASL_SEND;
}
