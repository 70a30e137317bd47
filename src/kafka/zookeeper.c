#include "kafka/zookeeper.h"

#include "base/clock.h"
#include "base/parse.h"
#include "config/address.h"
#include "kafka/transport.h"
#include "kafka/wire_read.h"
#include "kafka/wire_write.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_PORT ":2181"

enum {
    GET_CHILDREN = 8,
    CLOSE_SESSION = -11,
    SESSION_TIMEOUT = 4000,
    PASSWORD_SIZE = 16,
    MOST_SERVERS = 9,
    LARGEST_ANSWER = 64 << 10,
};

typedef struct Server {
    int lookup; /* the descriptor of a lookup under way, or -1 */
    Endpoints endpoints;
    size_t tried;
    Transport transport;
    bool connected;
    size_t written, read;
    uint8_t answer[LARGEST_ANSWER];
} Server;

static void write_frame(Buf *out, Buf *body)
{
    write_i32(out, (int32_t)body->length);
    buf_append(out, body->data, body->length);
    buf_free(body);
}

/* A session is opened, used and closed, all in one go. */
static void write_question(Buf *out, const char *path)
{
    Buf body = {0};
    write_i32(&body, 0); /* protocol version */
    write_i64(&body, 0); /* last transaction seen */
    write_i32(&body, SESSION_TIMEOUT);
    write_i64(&body, 0); /* a new session */
    write_i32(&body, PASSWORD_SIZE);
    buf_append(&body, (char[PASSWORD_SIZE]){0}, PASSWORD_SIZE);
    write_i8(&body, false); /* a server that has lost its majority will not do */
    write_frame(out, &body);

    write_i32(&body, 1);
    write_i32(&body, GET_CHILDREN);
    write_i32(&body, (int32_t)strlen(path));
    buf_puts(&body, path);
    write_i8(&body, false); /* watch */
    write_frame(out, &body);

    write_i32(&body, 2);
    write_i32(&body, CLOSE_SESSION);
    write_frame(out, &body);
}

/* The bytes of a frame or a string. */
static WireReader read_sized(WireReader *in)
{
    size_t length = (uint32_t)read_i32(in);
    if (!read_skip(in, length))
        return *in;
    return reader_of((Payload){.bytes = in->at - length, .length = length}, NULL);
}

bool zookeeper_brokers_decode(Payload payload, Arena *arena, IdList *brokers, Fault *fault)
{
    WireReader stream = reader_of(payload, NULL);
    read_sized(&stream); /* the session */
    WireReader reply = read_sized(&stream), *in = &reply;
    read_skip(in, 4 + 8); /* the request's and the transaction's numbers */
    int32_t code = read_i32(in);
    if (code != 0)
        return fault_set(fault, FAULT_PROTOCOL, "it refuses to list the brokers, with error %d", code);

    LIST(int32_t) found = {0};
    for (int32_t left = read_i32(in); left > 0 && !in->failed; left--) {
        WireReader name = read_sized(in);
        int64_t id;
        if (!in->failed &&
            parse_int(arena_strndup(arena, (const char *)name.at, reader_left(&name)), 0, INT32_MAX, &id))
            LIST_ADD(arena, found, (int32_t)id);
    }
    if (in->failed)
        return fault_set(fault, FAULT_PROTOCOL, "no whole answer came");
    *brokers = (IdList){found.items, found.count};
    return true;
}

static void try_next_endpoint(Server *server, Fault *fault)
{
    transport_close(&server->transport);
    while (server->tried < server->endpoints.count &&
           !transport_open(&server->transport, &server->endpoints.items[server->tried++], fault))
        continue;
}

static void begin(Server *server, Address address, Fault *fault)
{
    server->lookup = server->transport.descriptor = -1;
    if (resolve_numeric(address, &server->endpoints))
        try_next_endpoint(server, fault);
    else
        server->lookup = resolve_start(address, fault);
}

/* For a server that poll has reported. */
static void advance(Server *server, const Buf *question, Fault *fault)
{
    if (server->lookup >= 0) {
        if (resolve_finish(server->lookup, &server->endpoints, fault))
            try_next_endpoint(server, fault);
        close(server->lookup);
        server->lookup = -1;
        return;
    }
    Transport *transport = &server->transport;
    if (!server->connected && !transport_connected(transport, fault)) {
        try_next_endpoint(server, fault);
        return;
    }
    server->connected = true;
    Transfer transfer = transport_write(transport, question->data, question->length, &server->written, fault);
    if (transfer == TRANSFER_DONE)
        transfer = transport_read(transport, server->answer, sizeof server->answer, &server->read, fault);
    if (transfer != TRANSFER_BLOCKED)
        transport_close(transport);
}

/* False when no server is left to wait for, or no time. */
static bool await_any(const Server *servers, size_t count, int64_t deadline, struct pollfd *polled)
{
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const Transport *transport = &servers[i].transport;
        polled[i] = servers[i].lookup >= 0
                        ? (struct pollfd){.fd = servers[i].lookup, .events = POLLIN}
                        : (struct pollfd){.fd = transport->descriptor, .events = transport->awaits};
        any |= polled[i].fd >= 0;
    }
    int64_t left = deadline - clock_monotonic();
    return any && left > 0 && poll(polled, count, (int)left) != 0;
}

/* "a:2181,b/kafka": the port may be left out, and a path at the end is the cluster's root. */
static AddressList servers_in(Arena *arena, const char *connect, const char **root)
{
    AddressList list = {0};
    size_t length = strcspn(connect, "/");
    *root = strcmp(connect + length, "/") == 0 ? "" : connect + length;
    for (char *rest = arena_strndup(arena, connect, length); rest && list.count < MOST_SERVERS;) {
        const char *server = strsep(&rest, ",");
        if (!address_parse_list(arena, server, &list, NULL))
            address_parse_list(arena, arena_printf(arena, "%s" DEFAULT_PORT, server), &list, NULL);
    }
    return list;
}

bool zookeeper_brokers(const char *connect, const AddressMap *map, int64_t deadline, Arena *arena,
                       IdList *brokers, Fault *fault)
{
    Arena scratch = {0};
    Buf question = {0};
    const char *root;
    AddressList addresses = servers_in(&scratch, connect, &root);
    write_question(&question, arena_printf(&scratch, "%s/brokers/ids", root));

    *fault = (Fault){0};
    fault_set(fault, FAULT_TIMEOUT, addresses.count ? "no answer" : "that is not a list of addresses");
    size_t count = MIN_OF(addresses.count, MOST_SERVERS);
    Server *servers = ARENA_ARRAY(&scratch, Server, count);
    for (size_t i = 0; i < count; i++)
        begin(&servers[i], address_map_lookup(map, addresses.items[i]), fault);

    bool answered = false;
    struct pollfd polled[MOST_SERVERS];
    while (!answered && await_any(servers, count, deadline, polled)) {
        for (size_t i = 0; i < count && !answered; i++) {
            if (!polled[i].revents)
                continue;
            advance(&servers[i], &question, fault);
            Payload sent = {.bytes = servers[i].answer, .length = servers[i].read};
            answered = sent.length > 0 && zookeeper_brokers_decode(sent, arena, brokers, fault);
        }
    }
    for (size_t i = 0; i < count; i++) {
        transport_close(&servers[i].transport);
        if (servers[i].lookup >= 0)
            close(servers[i].lookup);
    }
    buf_free(&question);
    arena_free(&scratch);
    return answered;
}
