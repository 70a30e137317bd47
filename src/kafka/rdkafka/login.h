/* Supplies librdkafka with tokens and tickets from the wire client's sources. Its own ways to get them differ
 * by version and by build. */
#pragma once

#include "auth/sasl.h"
#include "kafka/rdkafka/handle.h"

/* Part of RdKafkaSecurity. A zeroed one is ready. */
typedef struct RdKafkaLogin {
    Credentials *credentials; /* NULL for a mechanism that needs neither */
    char *host;               /* one of the brokers */
} RdKafkaLogin;

/* The mechanism that librdkafka uses instead. It has AWS's only as a token. */
Mechanism rdkafka_login_mechanism(Mechanism wanted);
void rdkafka_login_configure(RdKafkaLogin *login, const SaslSettings *sasl, const char *host,
                             rd_kafka_conf_t *conf);
/* Once there is a handle. */
void rdkafka_login_start(const RdKafkaLogin *login, rd_kafka_t *handle);
/* Takes a failure that librdkafka logged, so that what a node has refused is not offered for ever. */
void rdkafka_login_note(const RdKafkaLogin *login, const char *failure);
void rdkafka_login_free(RdKafkaLogin *login);
