/* What the file of each request needs from the client. */
#pragma once

#include "kafka/api_versions.h"
#include "kafka/wire_read.h"
#include "kafka/wire_write.h"

/* The topic that holds the quorum's log. */
#define METADATA_LOG "__cluster_metadata"

typedef struct Request {
    const char *name;
    ApiKey key;
    int oldest, newest; /* the newest of these that the listener serves is sent; all must be flexible */
    bool changes;       /* needs a writer, and is never sent twice */
    /* From the oldest version on. One that is left empty is the same as the one before. */
    Buf bodies[3];
} Request;

/* Takes over the request's bodies. */
Call *call_start(Client *client, Route route, Request request);
/* Waits until the call is done. The payload lives as long as the call. */
bool call_await(Call *call, Payload *payload, Fault *fault);
/* Takes over the memory under the payload, to be freed with free(). */
void *call_take_storage(Call *call);
/* Frees the call, and passes `result` through. */
bool call_end(Call *call, bool result);

/* The request with which a connection opens. */
Request api_versions_request(void);
