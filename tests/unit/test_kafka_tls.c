/* Both clients must accept the same certificates, and refuse the same. A server on loopback shows which. */
#include "unit.h"

#include "base/clock.h"
#include "kafka/api/api.h"
#include "kafka/rdkafka/reader.h"

#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define SAMPLE(name) "tests/samples/stores/" name

enum {
    LONG = 20000,
};

/* It takes one connection. The certificate is for kafka.localhost and ::1. */
typedef struct Server {
    int listener;
    const char *banner; /* said instead of TLS, or NULL */
    atomic_bool over;   /* the verdict is in */
    bool accepted;
    Settings settings;
    pthread_t thread;
} Server;

static void *serve(void *argument)
{
    Server *server = argument;
    int peer = accept(server->listener, NULL, NULL);
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    SSL_CTX_use_certificate_chain_file(context, SAMPLE("client.crt"));
    SSL_CTX_use_PrivateKey_file(context, SAMPLE("client.key"), SSL_FILETYPE_PEM);
    SSL *ssl = SSL_new(context);
    SSL_set_fd(ssl, peer);
    char request[1024];
    if (!server->banner)
        server->accepted = SSL_accept(ssl) == 1 && SSL_read(ssl, request, sizeof request) > 0;
    else if (recv(peer, request, sizeof request, 0) > 0)
        send(peer, server->banner, strlen(server->banner), 0);
    server->over = true;
    SSL_free(ssl);
    SSL_CTX_free(context);
    close(peer);
    return NULL;
}

static void listen_as(Server *server, const char *host, TlsSettings tls)
{
    struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    server->listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(server->listener, (struct sockaddr *)&bound, sizeof bound), 0);
    assert_int_equal(getsockname(server->listener, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}), 0);
    assert_int_equal(listen(server->listener, 4), 0);

    Settings *settings = &server->settings;
    Address advertised = {host, ntohs(bound.sin_port)};
    settings->broker_security = (Security){.protocol = PROTOCOL_SSL, .tls = tls};
    LIST_ADD(&settings->arena, settings->brokers, advertised);
    LIST_ADD(&settings->arena, settings->address_map, (Redirect){advertised, {"127.0.0.1", advertised.port}});
}

static void stop(Server *server)
{
    close(server->listener);
    arena_free(&server->settings.arena);
}

static Fault ask(Client *client, const Server *server, int64_t allowed)
{
    Route route = {server->settings.brokers.items[0], LANE_MAIN, clock_monotonic() + allowed};
    ApiVersions versions;
    Fault fault;
    assert_false(api_versions_finish(api_versions_start(client, route), &versions, &fault));
    return fault;
}

/* Asks once, and frees the client. */
static Fault greet(Client *client, const Server *server, int64_t allowed)
{
    Fault fault = ask(client, server, allowed);
    client_free(client);
    return fault;
}

static Fault try_wire_client(Server *server)
{
    pthread_create(&server->thread, NULL, serve, server);
    Fault fault = greet(client_new(&server->settings, CLIENT_READER), server, LONG);
    pthread_join(server->thread, NULL);
    return fault;
}

static void try_librdkafka(Server *server)
{
    RdKafka *rdkafka = rdkafka_new(&server->settings, server->settings.brokers);
    server->over = false;
    pthread_create(&server->thread, NULL, serve, server);
    for (int64_t deadline = clock_monotonic() + LONG; !server->over && clock_monotonic() < deadline;)
        assert_false(rdkafka_connect(rdkafka, clock_monotonic() + 50, NULL));
    assert_true(server->over);
    pthread_join(server->thread, NULL);
    rdkafka_free(rdkafka);
}

TEST(the_two_clients_agree_on_a_certificate)
{
    static const struct {
        const char *host, *trusted;
        bool skip_host_check, skip_chain_check;
        SecurityError security_error;
    } CASES[] = {
        {"kafka.localhost", SAMPLE("trust.jks"), false, false, SECURITY_NONE},
        {"::1", SAMPLE("trust.jks"), false, false, SECURITY_NONE},
        {"kafka.localhost", SAMPLE("issuer.crt"), false, false, SECURITY_NONE},
        {"kafka.localhost", SAMPLE("client.crt"), false, false, SECURITY_NONE},
        {"127.0.0.1", SAMPLE("trust.jks"), false, false, SECURITY_WRONG_HOST},
        {"::ffff:127.0.0.1", SAMPLE("trust.jks"), false, false, SECURITY_WRONG_HOST},
        {"localhost", SAMPLE("issuer.crt"), false, false, SECURITY_WRONG_HOST},
        {"localhost", SAMPLE("client.crt"), false, false, SECURITY_WRONG_HOST},
        {"localhost", SAMPLE("trust.jks"), true, false, SECURITY_NONE},
        {"kafka.localhost", SAMPLE("root.crt"), false, false, SECURITY_UNKNOWN_AUTHORITY},
        {"kafka.localhost", SAMPLE("root.crt"), true, false, SECURITY_UNKNOWN_AUTHORITY},
        {"localhost", SAMPLE("root.crt"), false, true, SECURITY_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Server server = {0};
        listen_as(&server, CASES[i].host,
                  (TlsSettings){.trust.certificates.path = CASES[i].trusted,
                                .skip_host_check = CASES[i].skip_host_check,
                                .skip_chain_check = CASES[i].skip_chain_check});
        Fault fault = try_wire_client(&server);
        if (fault.security_error != CASES[i].security_error || server.accepted != !CASES[i].security_error)
            fail_msg("case %zu, the wire client: %s", i, fault.message);
        try_librdkafka(&server);
        if (server.accepted != !CASES[i].security_error)
            fail_msg("case %zu: librdkafka disagrees", i);
        stop(&server);
    }
}

TEST(what_answers_instead_of_tls_is_named)
{
    static const char *const CASES[][2] = {
        {"", "the listener is plaintext"},
        {"HTTP/1.1 400 Bad Request", "HTTP server"},
        {"SSH-2.0-OpenSSH", "SSH server"},
        {"-ERR unknown command", "does not speak TLS"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Server server = {.banner = CASES[i][0]};
        listen_as(&server, "127.0.0.1", (TlsSettings){.trust.certificates.path = SAMPLE("root.crt")});
        Fault fault = try_wire_client(&server);
        assert_int_equal(fault.stage, STAGE_TLS);
        assert_contains(fault.message, CASES[i][1]);
        stop(&server);
    }
}

TEST(a_listener_that_refuses_twice_is_left_alone_for_a_while)
{
    Server server = {0};
    listen_as(&server, "127.0.0.1", (TlsSettings){.trust.certificates.path = SAMPLE("trust.jks")});
    Client *client = client_new(&server.settings, CLIENT_READER);
    for (int attempt = 0; attempt < 2; attempt++) {
        pthread_create(&server.thread, NULL, serve, &server);
        assert_int_equal(ask(client, &server, LONG).security_error, SECURITY_WRONG_HOST);
        pthread_join(server.thread, NULL);
    }
    Fault fault = greet(client, &server, 200);
    assert_int_equal(fault.security_error, SECURITY_WRONG_HOST);
    assert_int_equal(fault.stage, STAGE_TLS);
    assert_int_equal(poll(&(struct pollfd){.fd = server.listener, .events = POLLIN}, 1, 0), 0);
    stop(&server);
}

TEST(a_frozen_node_is_silent_and_not_misconfigured)
{
    Server server = {0};
    listen_as(&server, "127.0.0.1", (TlsSettings){.trust.certificates.path = SAMPLE("root.crt")});
    Fault fault = greet(client_new(&server.settings, CLIENT_READER), &server, 200);
    assert_int_equal(fault.kind, FAULT_TIMEOUT);
    assert_int_equal(fault.stage, STAGE_TLS);
    assert_false(fault.sent);
    stop(&server);
}

TEST(a_controller_gets_its_own_security)
{
    Server server = {0};
    listen_as(&server, "127.0.0.1", (TlsSettings){.trust.certificates.path = SAMPLE("absent")});
    assert_int_equal(greet(client_new(&server.settings, CLIENT_READER), &server, 100).kind, FAULT_SETTINGS);
    Client *client = client_new(&server.settings, CLIENT_READER);
    client_meet_controller(client, server.settings.brokers.items[0]);
    assert_int_equal(greet(client, &server, 100).stage, STAGE_VERSIONS);
    stop(&server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_two_clients_agree_on_a_certificate),
        cmocka_unit_test(what_answers_instead_of_tls_is_named),
        cmocka_unit_test(a_listener_that_refuses_twice_is_left_alone_for_a_while),
        cmocka_unit_test(a_frozen_node_is_silent_and_not_misconfigured),
        cmocka_unit_test(a_controller_gets_its_own_security),
    };
    signal(SIGPIPE, SIG_IGN);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
