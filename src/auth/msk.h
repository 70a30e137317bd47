/* Amazon MSK's IAM login: a request for kafka-cluster:Connect, signed with AWS's Signature Version 4. */
#pragma once

#include "auth/sasl.h"

/* The mechanism AWS_MSK_IAM. Each broker gets a signature of its own, so what logins share is the keys. */
bool msk_fetch_keys(const SaslSettings *settings, const char *host, Arena *arena, Token *token, Error *error);
bool msk_prepare(SaslSession *session, Error *error);
SaslStep msk_step(SaslSession *session, const Buf *challenge, Buf *response, Error *error);

/* Turns what msk_fetch_keys gave into a token for OAUTHBEARER, good for all brokers of the host's region. */
bool msk_keys_to_token(const AwsSettings *settings, const char *host, Arena *arena, Token *token,
                       Error *error);
