/* What to change, for each way in which a connection fails. */
#include "doctor/steps.h"

static const char *const BY_OBSTACLE[] = {
    [OBSTACLE_TLS_MISMATCH] =
        "Remove ssl.enabled.protocols and ssl.cipher.suites, or add what the node offers.",
    [OBSTACLE_UNKNOWN_AUTHORITY] =
        "Set ssl.truststore.location to a store or PEM file that holds that authority.",
    [OBSTACLE_WRONG_HOST] =
        "Connect by a name in the certificate, with --address-map NAME=ADDRESS if need be.",
    [OBSTACLE_CERTIFICATE_DATES] =
        "Check this machine's clock. If it is right, the certificate must be renewed.",
    [OBSTACLE_CERTIFICATE_UNSOUND] = "The certificate must be replaced.",
    [OBSTACLE_CLIENT_CERTIFICATE_WANTED] =
        "Set ssl.keystore.location to a store with your key and certificate.",
    [OBSTACLE_CLIENT_CERTIFICATE_REFUSED] =
        "Set ssl.keystore.location to a current certificate from an authority that the node trusts.",
    [OBSTACLE_MECHANISM_DISABLED] = "Set sasl.mechanism to one that it offers.",
    [OBSTACLE_NO_CREDENTIALS] =
        "Check the source of the token, ticket or keys. If it is only slow, raise --timeout.",
    [OBSTACLE_LOGIN_REFUSED] =
        "Check the credentials, and that they were made for this mechanism and this cluster.",
    [OBSTACLE_OLD_LIBRDKAFKA] = NULL,
};

static const char *switch_protocol(Arena *arena, bool tls, bool sasl, const char *more)
{
    return arena_printf(arena, "Set security.protocol=%s%s, or use the port of another listener.",
                        sasl ? (tls ? "SASL_SSL" : "SASL_PLAINTEXT") : (tls ? "SSL" : "PLAINTEXT"), more);
}

static const char *for_obstacle(Arena *arena, const Security *security, Obstacle obstacle)
{
    bool tls = security_has_tls(security), sasl = security_has_sasl(security);
    switch (obstacle) {
    case OBSTACLE_TLS_WANTED:
        return switch_protocol(arena, true, sasl, "");
    case OBSTACLE_TLS_NOT_SPOKEN:
        return switch_protocol(arena, false, sasl, ", which encrypts nothing");
    case OBSTACLE_SASL_WANTED:
        return switch_protocol(arena, tls, true, " with sasl.mechanism and credentials");
    case OBSTACLE_SASL_NOT_SPOKEN:
        return switch_protocol(arena, tls, false, "");
    default:
        return (size_t)obstacle < COUNT_OF(BY_OBSTACLE) ? BY_OBSTACLE[obstacle] : NULL;
    }
}

static const char *for_layer(const Knock *knock)
{
    bool late = knock->fault.kind == FAULT_TIMEOUT;
    switch (knock_layer(knock)) {
    case LAYER_SETTINGS:
        return NULL;
    case LAYER_DNS:
        return late ? "The name server is slow or silent. Raise --timeout, or do without it: --address-map "
                      "NAME=IP."
                    : "Check the spelling. For a name known only on another network, add --address-map "
                      "NAME=IP.";
    case LAYER_TCP:
        return late ? "The host is down, or a firewall drops the packets. Try another node, or a tunnel with "
                      "--address-map."
                    : "Check the port, and that the node or the tunnel to it is running.";
    default:
        break;
    }
    if (late)
        return "The node may be frozen or overloaded, or a proxy has nothing behind it. Try another node, or "
               "raise --timeout.";
    if (knock->fault.kind == FAULT_UNSUPPORTED)
        return NULL;
    if (knock->fault.kind == FAULT_KAFKA)
        return "The broker may be starting, or cut off from the controllers. Try --bootstrap-controller.";
    return "Check that this is a Kafka listener's port, and that security.protocol is that listener's.";
}

const char *remedy_for(Arena *arena, const Settings *settings, const Knock *knock)
{
    bool to_broker = knock->listener == LISTENER_BROKERS;
    const Security *security = to_broker ? &settings->broker_security : &settings->controller_security;
    if (knock->fault.obstacle == OBSTACLE_NONE)
        return for_layer(knock);
    const char *fix = for_obstacle(arena, security, knock->fault.obstacle);
    if (fix && !to_broker && settings->brokers.count)
        return arena_printf(arena, "%s The controllers' own settings go in --controller-config.", fix);
    return fix;
}
