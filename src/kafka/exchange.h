/* One request and its reply on a transport: the framing and the headers. */
#pragma once

#include "kafka/request.h"
#include "kafka/transport.h"

/* A zeroed Exchange is idle. */
typedef struct Exchange {
    bool active;
    ApiKey key;
    int32_t correlation;
    Buf request;
    size_t written;
    uint8_t prefix[4]; /* the reply's length */
    size_t prefix_read;
    uint8_t *reply;
    size_t reply_read;
    Payload payload; /* within `reply`, once that is whole */
} Exchange;

void exchange_begin(Exchange *exchange, const Request *request, int version, int32_t correlation);
Transfer exchange_continue(Exchange *exchange, Transport *transport, Fault *fault);
void exchange_clear(Exchange *exchange);
