/* Stands in for the socket under a Transport. The descriptor is /dev/null, which poll finds always ready. */
#include "fuzz.h"

#include "kafka/request.h"
#include "kafka/transport.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

enum {
    MOST_DESCRIPTORS = 1024,
    MOST_REPLIES = 500, /* then it hangs up, as a script that goes round could page for ever */
};

typedef struct Answer {
    uint8_t header[9]; /* length, correlation, tags */
    size_t header_length, sent;
    Bytes body;
} Answer;

static Bytes script;
static size_t next_of_key[UINT8_MAX + 1], replies;
static Answer answers[MOST_DESCRIPTORS];

void broker_play(Bytes played)
{
    script = played;
    replies = 0;
    memset(next_of_key, 0, sizeof next_of_key);
}

static bool find_from(size_t start, uint8_t key, Bytes *body)
{
    for (Bytes rest = {script.data + start, script.length - start}; rest.length;) {
        uint8_t found = take_byte(&rest);
        size_t length = (size_t)take_byte(&rest) << 8;
        length |= take_byte(&rest);
        *body = (Bytes){rest.data, MIN_OF(length, rest.length)};
        rest = (Bytes){rest.data + body->length, rest.length - body->length};
        if (found == key) {
            next_of_key[key] = script.length - rest.length;
            return true;
        }
    }
    return false;
}

WRAP(resolve_numeric);
bool wrap_resolve_numeric(Address address, Endpoints *endpoints)
{
    (void)address;
    *endpoints = (Endpoints){.count = 1};
    return true;
}

WRAP(transport_open);
bool wrap_transport_open(Transport *transport, const Endpoint *endpoint, Fault *fault)
{
    (void)endpoint;
    (void)fault;
    *transport = (Transport){.descriptor = open("/dev/null", O_RDWR | O_CLOEXEC), .awaits = POLLOUT};
    REQUIRE(transport->descriptor >= 0 && transport->descriptor < MOST_DESCRIPTORS);
    return true;
}

WRAP(transport_connected);
bool wrap_transport_connected(Transport *transport, Fault *fault)
{
    (void)transport;
    (void)fault;
    return true;
}

WRAP(transport_is_quiet);
bool wrap_transport_is_quiet(const Transport *transport)
{
    (void)transport;
    return true;
}

WRAP(transport_write);
Transfer wrap_transport_write(Transport *transport, const void *bytes, size_t length, size_t *done,
                              Fault *fault)
{
    if (*done == length)
        return TRANSFER_DONE;
    *done = length;
    const uint8_t *request = bytes, key = request[5];
    Answer *answer = &answers[transport->descriptor];
    *answer = (Answer){.header_length = key == API_VERSIONS || key == API_SASL_HANDSHAKE ? 8 : 9};
    if (++replies > MOST_REPLIES ||
        !(find_from(next_of_key[key], key, &answer->body) || find_from(0, key, &answer->body))) {
        fault_set(fault, FAULT_NETWORK, TRANSPORT_CLOSED);
        return TRANSFER_FAILED;
    }
    memcpy(answer->header, &(uint32_t){htonl((uint32_t)(answer->header_length - 4 + answer->body.length))},
           4);
    memcpy(answer->header + 4, request + 8, 4);
    return TRANSFER_DONE;
}

WRAP(transport_read);
Transfer wrap_transport_read(Transport *transport, void *bytes, size_t length, size_t *done, Fault *fault)
{
    (void)fault;
    Answer *answer = &answers[transport->descriptor];
    uint8_t *out = bytes;
    while (*done < length && answer->sent < answer->header_length)
        out[(*done)++] = answer->header[answer->sent++];
    if (*done < length) {
        REQUIRE(length - *done == answer->body.length);
        memcpy(out + *done, answer->body.data, answer->body.length);
        *done = length;
    }
    return TRANSFER_DONE;
}
