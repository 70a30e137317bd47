/* Supplies librdkafka with tokens and tickets from the wire client's sources. Its own ways to get them differ
 * by version and by build. */
#pragma once

#include "auth/sasl.h"
#include "kafka/rdkafka/handle.h"

/* Part of AppsSecurity. A zeroed one is ready. */
typedef struct AppsLogin {
    Credentials *credentials; /* NULL for a mechanism that needs neither */
    char *host;               /* one of the brokers */
} AppsLogin;

/* The mechanism that librdkafka uses instead. It has AWS's only as a token. */
Mechanism apps_login_mechanism(Mechanism wanted);
void apps_login_configure(AppsLogin *login, const SaslSettings *sasl, const char *host,
                          rd_kafka_conf_t *conf);
/* Once there is a handle. */
void apps_login_start(const AppsLogin *login, rd_kafka_t *handle);
/* Takes a failure that librdkafka logged, so that what a node has refused is not offered for ever. */
void apps_login_note(const AppsLogin *login, const char *failure);
void apps_login_free(AppsLogin *login);
