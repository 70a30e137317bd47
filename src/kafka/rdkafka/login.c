#include "kafka/rdkafka/login.h"

#include "auth/credentials.h"
#include "auth/kerberos.h"
#include "auth/msk.h"
#include "base/clock.h"
#include "base/mem.h"
#include "kafka/rdkafka/security.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    /* librdkafka asks for a token only when most of the last one's life is over, even if a node refuses it.
     * So it is told of a shorter life, and gets the same token again while that is good. */
    LONGEST_LOAN = 30000,
    /* It takes no token that has expired by this machine's clock, which a node may well accept. */
    SHORTEST_LOAN = 1000,
};

static const RdKafkaLogin *login_of(void *opaque)
{
    return &((const RdKafkaSecurity *)opaque)->login;
}

static bool set_token(rd_kafka_t *handle, const Token *token, const PropertyList *extensions, Arena *arena,
                      Error *error)
{
    StringList words = {0};
    FOR_EACH (const Property, extension, *extensions) {
        LIST_ADD(arena, words, extension->key);
        LIST_ADD(arena, words, extension->value);
    }
    int64_t now = clock_wall();
    int64_t loan = token->expires == UNKNOWN ? LONGEST_LOAN : MIN_OF(token->expires - now, LONGEST_LOAN);
    char unsaid[8]; /* its words would quote the value */
    return rd_kafka_oauthbearer_set_token(handle, token->value, now + MAX_OF(loan, SHORTEST_LOAN),
                                          token->principal ? token->principal : "kmedic", words.items,
                                          words.count, unsaid, sizeof unsaid) == RD_KAFKA_RESP_ERR_NO_ERROR ||
           FAIL(error, STATUS_FAILED, "librdkafka refuses the token or one of its extensions");
}

/* Runs on librdkafka's background thread. */
static void supply_token(rd_kafka_t *handle, const char *config, void *opaque)
{
    (void)config;
    const RdKafkaLogin *login = login_of(opaque);
    const SaslSettings *sasl = credentials_settings(login->credentials);
    Arena arena = {0};
    Token token;
    Error error;
    bool supplied = credentials_token(login->credentials, login->host, &arena, &token, &error) &&
                    (sasl->mechanism != MECHANISM_AWS_MSK_IAM ||
                     msk_keys_to_token(&sasl->aws, login->host, &arena, &token, &error)) &&
                    set_token(handle, &token, &sasl->oauth.extensions, &arena, &error);
    if (!supplied)
        rd_kafka_oauthbearer_set_token_failure(handle, error.message);
    rdkafka_note_credentials(opaque, supplied ? NULL : &error);
    arena_free(&arena);
}

/* librdkafka has no setting for the ticket cache. But it opens each socket on the thread that will log in,
 * and GSSAPI keeps a cache's name by thread. */
static int open_socket_with_ticket(int domain, int type, int protocol, void *opaque)
{
    const RdKafkaLogin *login = login_of(opaque);
    Arena arena = {0};
    Token token;
    Error error;
    bool supplied = credentials_token(login->credentials, login->host, &arena, &token, &error) &&
                    kerberos_use_on_thread(&token, &error);
    rdkafka_note_credentials(opaque, supplied ? NULL : &error);
    arena_free(&arena);
    if (supplied)
        return socket(domain, type | SOCK_CLOEXEC, protocol);
    errno = EACCES;
    return -1;
}

Mechanism rdkafka_login_mechanism(Mechanism wanted)
{
    return wanted == MECHANISM_AWS_MSK_IAM ? MECHANISM_OAUTHBEARER : wanted;
}

static bool takes_tokens(const SaslSettings *sasl)
{
    return rdkafka_login_mechanism(sasl->mechanism) == MECHANISM_OAUTHBEARER;
}

void rdkafka_login_configure(RdKafkaLogin *login, const SaslSettings *sasl, const char *host,
                             rd_kafka_conf_t *conf)
{
    if (takes_tokens(sasl)) {
        rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, supply_token);
        rd_kafka_conf_enable_sasl_queue(conf, true);
    } else if (sasl->mechanism == MECHANISM_GSSAPI) {
        rd_kafka_conf_set_socket_cb(conf, open_socket_with_ticket);
    } else {
        return;
    }
    *login = (RdKafkaLogin){credentials_for(sasl), xstrdup(host)};
}

void rdkafka_login_start(const RdKafkaLogin *login, rd_kafka_t *handle)
{
    if (!login->credentials || !takes_tokens(credentials_settings(login->credentials)))
        return;
    rd_kafka_error_t *refusal = rd_kafka_sasl_background_callbacks_enable(handle);
    if (!refusal)
        return;
    Error error;
    error_set(&error, STATUS_FAILED, "librdkafka cannot ask for tokens: %s", rd_kafka_error_string(refusal));
    rdkafka_note_credentials(rd_kafka_opaque(handle), &error);
    rd_kafka_error_destroy(refusal);
}

void rdkafka_login_note(const RdKafkaLogin *login, const char *failure)
{
    if (login->credentials && strstr(failure, "SASL"))
        credentials_doubt(login->credentials);
}

void rdkafka_login_free(RdKafkaLogin *login)
{
    credentials_release(login->credentials);
    free(login->host);
    *login = (RdKafkaLogin){0};
}
