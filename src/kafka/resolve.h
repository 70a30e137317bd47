/* Names to socket addresses, without blocking. */
#pragma once

#include "config/settings.h"
#include "kafka/fault.h"

#include <netinet/in.h>

typedef union Endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Endpoint;

typedef struct Endpoints {
    Endpoint items[16];
    size_t count;
} Endpoints;

/* False if the host is not an IP address. */
bool resolve_numeric(Address address, Endpoints *endpoints);

/* Looks a name up on a thread of its own. Returns a descriptor that becomes readable with the answer, or -1.
 * The caller closes it, and may do so at any time. */
int resolve_start(Address address, Fault *fault);
bool resolve_finish(int descriptor, Endpoints *endpoints, Fault *fault);
