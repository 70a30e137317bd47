#include "doctor/steps.h"

#include "base/clock.h"
#include "config/address.h"
#include "kafka/rdkafka/reader.h"
#include "sources/cluster/node_cache.h"

#include <string.h>
#include <strings.h>

#include <librdkafka/rdkafka.h>
#include <pthread.h>

const char *layer_name(Layer layer)
{
    static const char *const NAMES[LAYER_COUNT] = {
        "settings",   "dns",         "tcp",   "tls",    "sasl",       "kafka",
        "advertised", "controllers", "facts", "rights", "librdkafka",
    };
    return NAMES[layer];
}

const char *result_name(Result result)
{
    static const char *const NAMES[] = {"not-run", "unused", "ok", "warning", "failed"};
    return NAMES[result];
}

Remark *remark(Diagnosis *diagnosis, Layer layer, Result result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(diagnosis->arena, format, arguments);
    va_end(arguments);
    return LIST_ADD(diagnosis->arena, diagnosis->remarks, (Remark){layer, result, .text = text});
}

void fail_at(Diagnosis *diagnosis, Layer layer, Remark *cause)
{
    cause->result = RESULT_FAILED;
    diagnosis->failed = layer_name(layer);
    diagnosis->cause = cause->text;
}

static void give_up(Diagnosis *diagnosis, Layer first, Layer last, const char *why)
{
    for (Layer layer = first; layer <= last; layer++)
        remark(diagnosis, layer, RESULT_NOT_RUN, "%s", why);
}

static void warn_if_unverified(Diagnosis *diagnosis, const TlsSettings *tls, const char *whose)
{
    if (tls->skip_chain_check)
        remark(diagnosis, LAYER_SETTINGS, RESULT_WARNING, "%s certificates are not verified", whose);
    else if (tls->skip_host_check)
        remark(diagnosis, LAYER_SETTINGS, RESULT_WARNING,
               "the host names in %s certificates are not verified", whose);
}

static void warn_of_exposure(Diagnosis *diagnosis, const Security *security, const char *whose)
{
    const OAuthSettings *oauth = &security->sasl.oauth;
    warn_if_unverified(diagnosis, &security->tls, whose);
    if (oauth->endpoint && strncasecmp(oauth->endpoint, "http:", strlen("http:")) == 0)
        remark(diagnosis, LAYER_SETTINGS, RESULT_WARNING,
               "%s token endpoint is http, so the client secret is sent to it unprotected", whose);
    else if (oauth->endpoint)
        warn_if_unverified(diagnosis, &oauth->endpoint_tls, "the token endpoint's");
}

bool diagnose_settings(Diagnosis *diagnosis, const Error *mistake)
{
    const Settings *settings = diagnosis->settings;
    Error cause = *mistake;
    bool sound = cause.status == STATUS_DONE && security_check_files(&settings->broker_security, &cause) &&
                 security_check_files(&settings->controller_security, &cause);
    if (sound)
        remark(diagnosis, LAYER_SETTINGS, RESULT_OK, "they and their files can be read");
    else
        fail_at(diagnosis, LAYER_SETTINGS,
                remark(diagnosis, LAYER_SETTINGS, RESULT_FAILED, "%s", cause.message));

    FOR_EACH (const char *, warning, settings->warnings)
        remark(diagnosis, LAYER_SETTINGS, RESULT_WARNING, "%s", *warning);
    FOR_EACH (const char *, note, settings->notes)
        remark(diagnosis, LAYER_SETTINGS, RESULT_WARNING, "%s", *note);
    warn_of_exposure(diagnosis, &settings->broker_security, "the brokers'");
    if (settings->given.controller_config)
        warn_of_exposure(diagnosis, &settings->controller_security, "the controllers'");
    return sound;
}

static void pass_tls(Diagnosis *diagnosis, const Security *security, const char *host)
{
    if (!security_has_tls(security))
        remark(diagnosis, LAYER_TLS, RESULT_UNUSED, "nothing is encrypted");
    else if (security->tls.skip_chain_check)
        remark(diagnosis, LAYER_TLS, RESULT_OK, "encrypted, but the node is not verified");
    else if (security->tls.skip_host_check)
        remark(diagnosis, LAYER_TLS, RESULT_OK, "the certificate is trusted; its name is not checked");
    else
        remark(diagnosis, LAYER_TLS, RESULT_OK, "the certificate is trusted, and is for %s", host);
}

static void pass_sasl(Diagnosis *diagnosis, const Security *security)
{
    const char *user = security->sasl.username;
    if (security_has_sasl(security))
        remark(diagnosis, LAYER_SASL, RESULT_OK, "logged in with %s%s%s",
               mechanism_names[security->sasl.mechanism], user ? " as " : "", user ? user : "");
    else
        remark(diagnosis, LAYER_SASL, RESULT_UNUSED, "no login");
}

/* Records the layers before `stop`, which the knock got through. */
static void pass_layers(Diagnosis *diagnosis, const Knock *knock, Layer stop)
{
    const Settings *settings = diagnosis->settings;
    bool to_broker = knock->listener == LISTENER_BROKERS;
    const Security *security = to_broker ? &settings->broker_security : &settings->controller_security;
    Address actual = address_map_lookup(&settings->address_map, knock->address);
    if (stop > LAYER_DNS)
        remark(diagnosis, LAYER_DNS, RESULT_OK, "%s resolves", actual.host);
    if (stop > LAYER_TCP)
        remark(diagnosis, LAYER_TCP, RESULT_OK, "connected to %s", address_label(diagnosis->arena, actual));
    if (stop > LAYER_TLS)
        pass_tls(diagnosis, security, knock->address.host);
    /* The login follows Kafka's greeting. */
    if (stop > LAYER_SASL && security_has_sasl(security) && knock->fault.kind != FAULT_NONE &&
        knock->fault.stage < STAGE_LOGIN)
        remark(diagnosis, LAYER_SASL, RESULT_NOT_RUN, "the node did not greet as Kafka does");
    else if (stop > LAYER_SASL)
        pass_sasl(diagnosis, security);
    if (stop > LAYER_KAFKA && to_broker)
        remark(diagnosis, LAYER_KAFKA, RESULT_OK, "cluster %s, with %s",
               knock->cluster_id ? knock->cluster_id : "?",
               fmt_counted((int64_t)knock->brokers.count, "live broker").text);
    else if (stop > LAYER_KAFKA)
        remark(diagnosis, LAYER_KAFKA, RESULT_OK, "a controller answers");
}

static void warn_of_others(Diagnosis *diagnosis, const Knocks *knocks, const Knock *chosen)
{
    FOR_EACH (const Knock, knock, *knocks)
        if (knock != chosen && knock->fault.kind != FAULT_NONE && knock->fault.kind != FAULT_SETTINGS)
            knock_remark(diagnosis, knock_layer(knock), knock);
}

static void fail_to_enter(Diagnosis *diagnosis, const Knocks *knocks)
{
    const Knock *furthest = knocks_furthest(knocks);
    Layer layer = knock_layer(furthest);
    if (layer == LAYER_SETTINGS) /* a store is opened only to connect, which takes back the first remark */
        diagnosis->remarks.items[0] = diagnosis->remarks.items[--diagnosis->remarks.count];
    pass_layers(diagnosis, furthest, layer);
    fail_at(diagnosis, layer, knock_remark(diagnosis, layer, furthest));
    warn_of_others(diagnosis, knocks, furthest);
    give_up(diagnosis, layer + 1, LAYER_LIBRDKAFKA, "an earlier layer failed");
}

/* These two block, so each has a thread, and silent nodes cost one time-out in all. */
typedef struct ScanThread {
    Collector *collector;
    Snapshot *snapshot;
    Error error;
} ScanThread;

typedef struct Connector {
    const Settings *settings;
    Address broker;
    Fault fault;
    bool connected;
} Connector;

static void *take_scan(void *argument)
{
    ScanThread *scanner = argument;
    Scope scope = {.parts =
                       (PART_BIT(PART_COUNT) - 1) & ~(PART_BIT(PART_GROUPS) | PART_BIT(PART_REPLICA_LOGS))};
    scanner->snapshot = collector_scan(scanner->collector, scope, &scanner->error);
    return NULL;
}

static void *connect_librdkafka(void *argument)
{
    Connector *connector = argument;
    Apps *apps = apps_new(connector->settings, (AddressList){&connector->broker, 1, 1});
    connector->connected =
        apps_connect(apps, clock_monotonic() + connector->settings->timeout, &connector->fault);
    apps_free(apps);
    return NULL;
}

typedef struct Aside {
    pthread_t thread;
    bool running;
} Aside;

static Aside aside_start(void *(*run)(void *), void *argument)
{
    Aside aside;
    aside.running = pthread_create(&aside.thread, NULL, run, argument) == 0;
    if (!aside.running)
        run(argument);
    return aside;
}

static void aside_finish(Aside aside)
{
    if (aside.running)
        pthread_join(aside.thread, NULL);
}

static void judge_librdkafka(Diagnosis *diagnosis, const Connector *connector)
{
    if (connector->connected)
        remark(diagnosis, LAYER_LIBRDKAFKA, RESULT_OK, "version %s connects", rd_kafka_version_str());
    else
        remark(diagnosis, LAYER_LIBRDKAFKA, RESULT_WARNING, "no record can be read after an election: %s",
               connector->fault.message);
}

static void judge_scan(Diagnosis *diagnosis, const ScanThread *scanner, bool of_brokers)
{
    if (!scanner->snapshot) {
        remark(diagnosis, LAYER_CONTROLLERS, RESULT_NOT_RUN, "the cluster could not be read");
        remark(diagnosis, LAYER_FACTS, RESULT_WARNING, "%s", scanner->error.message);
        remark(diagnosis, LAYER_PERMISSIONS, RESULT_NOT_RUN, "the cluster could not be read");
        return;
    }
    judge_controllers(diagnosis, scanner->snapshot);
    if (of_brokers) {
        judge_facts(diagnosis, scanner->snapshot);
        judge_permissions(diagnosis, scanner->collector, scanner->snapshot);
    } else {
        give_up(diagnosis, LAYER_FACTS, LAYER_PERMISSIONS, "no broker was named");
    }
}

static void examine_brokers(Diagnosis *diagnosis, Client *client, const Knock *entrance)
{
    Connector connector = {.settings = diagnosis->settings, .broker = entrance->address};
    Aside connecting = aside_start(connect_librdkafka, &connector);
    Knocks advertised = advertised_start(diagnosis, client, entrance);
    Knocks named = knocks_start(diagnosis, client, diagnosis->settings->controllers, LISTENER_CONTROLLERS);
    advertised_judge(diagnosis, client, entrance, &advertised);
    knocks_finish(diagnosis, client, &named);
    FOR_EACH (const Knock, knock, named)
        if (knock->fault.kind != FAULT_NONE)
            knock_remark(diagnosis, LAYER_CONTROLLERS, knock);
    aside_finish(connecting);
    judge_librdkafka(diagnosis, &connector);
}

static void examine_cluster(Diagnosis *diagnosis, Client *client, Knocks *knocks, const Knock *entrance)
{
    bool of_brokers = entrance->listener == LISTENER_BROKERS;
    ScanThread scanner = {.collector = collector_new(diagnosis->settings)};
    Aside looking = aside_start(take_scan, &scanner);
    pass_layers(diagnosis, entrance, LAYER_COUNT);
    if (of_brokers) {
        examine_brokers(diagnosis, client, entrance);
    } else {
        remark(diagnosis, LAYER_ADVERTISED, RESULT_NOT_RUN, "no broker was named");
        remark(diagnosis, LAYER_LIBRDKAFKA, RESULT_NOT_RUN, "no broker was named");
    }
    knocks_finish(diagnosis, client, knocks);
    warn_of_others(diagnosis, knocks, entrance);
    aside_finish(looking);
    judge_scan(diagnosis, &scanner, of_brokers);
    snapshot_release(scanner.snapshot);
    collector_free(scanner.collector);
}

void diagnose_connection(Diagnosis *diagnosis)
{
    const Settings *settings = diagnosis->settings;
    if (diagnosis->failed) {
        give_up(diagnosis, LAYER_DNS, LAYER_LIBRDKAFKA, "an earlier layer failed");
        return;
    }
    Client *client = client_new(settings, CLIENT_READER);
    Knocks knocks = settings->brokers.count
                        ? knocks_start(diagnosis, client, settings->brokers, LISTENER_BROKERS)
                        : knocks_start(diagnosis, client, settings->controllers, LISTENER_CONTROLLERS);
    const Knock *entrance = knocks_first(diagnosis, client, &knocks);
    if (entrance)
        examine_cluster(diagnosis, client, &knocks, entrance);
    else
        fail_to_enter(diagnosis, &knocks);
    client_free(client);
}
