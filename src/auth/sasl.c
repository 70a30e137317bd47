#include "auth/sasl.h"

#include "auth/credentials.h"
#include "auth/kerberos.h"
#include "auth/msk.h"
#include "auth/oauth.h"
#include "auth/plain.h"
#include "auth/scram.h"
#include "auth/tickets.h"
#include "base/mem.h"

#include <stdlib.h>

static void describe_password(const SaslSettings *settings, Arena *arena, PropertyList *properties)
{
    LIST_ADD(arena, *properties, (Property){"sasl.username", settings->username});
    LIST_ADD(arena, *properties, (Property){"sasl.password", settings->password});
}

static const SaslMechanism MECHANISMS[MECHANISM_COUNT] = {
    [MECHANISM_PLAIN] = {.step = plain_step, .describe = describe_password},
    [MECHANISM_SCRAM_SHA_256] = {.step = scram_step, .describe = describe_password},
    [MECHANISM_SCRAM_SHA_512] = {.step = scram_step, .describe = describe_password},
    [MECHANISM_OAUTHBEARER] = {.fetch = oauth_fetch, .step = oauth_step},
    [MECHANISM_AWS_MSK_IAM] = {.fetch = msk_fetch_keys, .prepare = msk_prepare, .step = msk_step},
    [MECHANISM_GSSAPI] = {.fetch = tickets_fetch,
                          .prepare = kerberos_prepare,
                          .step = kerberos_step,
                          .end = kerberos_end,
                          .describe = kerberos_describe},
};

const SaslMechanism *sasl_mechanism(Mechanism mechanism)
{
    return MECHANISMS[mechanism].step ? &MECHANISMS[mechanism] : NULL;
}

SaslSession *sasl_session_new(Credentials *credentials, const char *host)
{
    SaslSession *session = xcalloc(1, sizeof *session);
    session->credentials = credentials_hold(credentials);
    session->settings = credentials_settings(credentials);
    session->host = arena_strdup(&session->arena, host);
    return session;
}

void sasl_session_free(SaslSession *session)
{
    if (!session)
        return;
    const SaslMechanism *mechanism = credentials_mechanism(session->credentials);
    if (mechanism->end)
        mechanism->end(session);
    credentials_release(session->credentials);
    arena_free(&session->arena);
    free(session);
}

bool sasl_session_is_slow(const SaslSession *session)
{
    const SaslMechanism *mechanism = credentials_mechanism(session->credentials);
    return mechanism->fetch || mechanism->prepare;
}

bool sasl_session_prepare(SaslSession *session, Error *error)
{
    const SaslMechanism *mechanism = credentials_mechanism(session->credentials);
    if (mechanism->fetch &&
        !credentials_token(session->credentials, session->host, &session->arena, &session->token, error))
        return false;
    return !mechanism->prepare || mechanism->prepare(session, error);
}

SaslStep sasl_session_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error)
{
    SaslStep step = credentials_mechanism(session->credentials)->step(session, challenge, response, error);
    session->round += step == SASL_SEND;
    return step;
}
