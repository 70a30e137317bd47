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

/* Defines NAME_decode and NAME_finish of api/api.h. `read` fills an empty reply, and stops before the last
 * tagged fields. */
#define DEFINE_DECODE_AND_FINISH(name, Reply, read)                                                          \
    bool name##_decode(Payload payload, Arena *arena, __typeof__(Reply) *reply, Fault *fault)                \
    {                                                                                                        \
        WireReader in = reader_of(payload, arena);                                                           \
        Reply found = {0};                                                                                   \
        read(&in, &found);                                                                                   \
        read_tags(&in);                                                                                      \
        bool sound = reader_conclude(&in, fault);                                                            \
        *reply = sound ? found : (Reply){0};                                                                 \
        return sound;                                                                                        \
    }                                                                                                        \
    bool name##_finish(Call *call, Arena *arena, __typeof__(Reply) *reply, Fault *fault)                     \
    {                                                                                                        \
        Payload payload;                                                                                     \
        *reply = (Reply){0};                                                                                 \
        return call_end(call,                                                                                \
                        call_await(call, &payload, fault) && name##_decode(payload, arena, reply, fault));   \
    }

/* The request with which a connection opens. */
Request api_versions_request(void);
