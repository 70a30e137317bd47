#include "config/address.h"

#include "base/buf.h"
#include "base/format.h"
#include "base/ids.h"
#include "base/parse.h"
#include "base/text.h"
#include "config/words.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    LONGEST_HOST = 254, /* DNS's limit, and a final dot */
};

static bool is_host_name(const char *host)
{
    for (const char *at = host; *at; at++)
        if ((unsigned char)*at >= 0x80 || !(isalnum((unsigned char)*at) || strchr("._-", *at)))
            return false;
    return *host && strlen(host) <= LONGEST_HOST;
}

static bool is_ipv6(Arena *arena, const char *host)
{
    const char *zone = strchr(host, '%');
    if (zone && !is_host_name(zone + 1))
        return false;
    struct in6_addr parsed;
    return inet_pton(AF_INET6, arena_strndup(arena, host, strcspn(host, "%")), &parsed) == 1;
}

/* Kafka's tools pass over a listener's name, as in INTERNAL://host:9092. */
static const char *without_scheme(const char *text)
{
    const char *scheme_end = strstr(text, "://");
    return scheme_end ? scheme_end + strlen("://") : text;
}

/* Steps past the host. Returns what is wrong with it, or NULL. */
static const char *read_host(Arena *arena, const char **at, Address *address)
{
    const char *text = *at;
    if (*text == '[') {
        size_t length = strcspn(text + 1, "]");
        address->host = arena_strndup(arena, text + 1, length);
        if (!text[1 + length] || !is_ipv6(arena, address->host))
            return "is not an IPv6 address and port, such as [::1]:9092";
        *at += length + 2;
        return NULL;
    }
    *at += strcspn(text, ":");
    address->host = arena_strndup(arena, text, (size_t)(*at - text));
    if (strchr(text, ':') != strrchr(text, ':'))
        return "has more than one colon; put commas between addresses, and IPv6 in brackets, as in "
               "[::1]:9092";
    if (!*address->host)
        return "has no host; write HOST:PORT";
    return is_host_name(address->host) ? NULL : "has a character that no host name has";
}

/* Returns what is wrong, or NULL. With `any_port`, an address with no port gets 0. */
static const char *parse_address(Arena *arena, const char *text, bool any_port, Address *address)
{
    const char *at = without_scheme(text), *fault = read_host(arena, &at, address);
    address->port = 0;
    if (fault || (!*at && any_port))
        return fault;
    if (*at != ':' || !at[1])
        return "has no port; write HOST:PORT";
    int64_t port;
    if (!parse_int(at + 1, 1, UINT16_MAX, &port))
        return "has a port that is not a number from 1 to 65535";
    address->port = (int)port;
    return NULL;
}

/* Names the item by its position, since a slip may have put a password there. */
static bool fail_at(const char *noun, const StringList *items, const char *const *item, const char *fault,
                    Error *error)
{
    if (items->count == 1)
        return FAIL(error, STATUS_BAD_INPUT, "the %s %s", noun, fault);
    return FAIL(error, STATUS_BAD_INPUT, "%s %td %s", noun, item - items->items + 1, fault);
}

static bool is_listed(const AddressList *list, Address address)
{
    FOR_EACH (const Address, listed, *list)
        if (listed->port == address.port && strcasecmp(listed->host, address.host) == 0)
            return true;
    return false;
}

bool address_parse_list(Arena *arena, const char *text, AddressList *list, Error *error)
{
    if (strchr(text, '@'))
        return FAIL(error, STATUS_BAD_INPUT,
                    "an address takes no user or password; write HOST:PORT, and give the login with "
                    "--command-config, -F or -X");
    StringList items = words_split(arena, text, ",");
    FOR_EACH (const char *, item, items) {
        Address address;
        const char *fault = parse_address(arena, *item, false, &address);
        if (fault)
            return fail_at("address", &items, item, fault, error);
        if (list->count == MOST_BROKERS)
            return FAIL(error, STATUS_BAD_INPUT, "there are more addresses than the limit of %d",
                        MOST_BROKERS);
        if (!is_listed(list, address))
            LIST_ADD(arena, *list, address);
    }
    return items.count > 0 || FAIL(error, STATUS_BAD_INPUT, "there is no address; write HOST:PORT");
}

void address_note_scheme(const char *text, const char **scheme)
{
    for (int protocol = PROTOCOL_SSL; protocol < PROTOCOL_COUNT; protocol++) {
        char prefix[32];
        snprintf(prefix, sizeof prefix, "%s://", protocol_names[protocol]);
        if (text_contains(text, prefix))
            *scheme = protocol_names[protocol];
    }
}

const char *address_join(Arena *arena, const AddressList *list)
{
    Buf text = {0};
    FOR_EACH (const Address, address, *list) {
        buf_puts(&text, text.length ? "," : "");
        buf_puts(&text, fmt_address(address->host, address->port).text);
    }
    return buf_finish(&text, arena);
}

/* An IPv6 address has many spellings: Java advertises ::1 as 0:0:0:0:0:0:0:1. */
static bool same_host(const char *a, const char *b)
{
    struct in6_addr first, second;
    if (inet_pton(AF_INET6, a, &first) == 1 && inet_pton(AF_INET6, b, &second) == 1)
        return memcmp(&first, &second, sizeof first) == 0;
    return strcasecmp(a, b) == 0;
}

static bool same_address(Address a, Address b)
{
    return a.port == b.port && same_host(a.host, b.host);
}

/* Returns what is wrong, or NULL. */
static const char *add_redirect(Arena *arena, const char *text, AddressMap *map)
{
    StringList sides = words_split(arena, text, "=");
    if (sides.count != 2)
        return "is not ADVERTISED=ACTUAL, such as kafka-1:9092=localhost:19092";
    Redirect redirect;
    const char *fault = parse_address(arena, sides.items[0], true, &redirect.advertised);
    fault = fault ? fault : parse_address(arena, sides.items[1], true, &redirect.actual);
    if (fault)
        return fault;
    if (redirect.actual.port && !redirect.advertised.port)
        return "would send every port of a host to one; give a port on both sides, or on neither";
    if (!redirect.actual.port)
        redirect.actual.port = redirect.advertised.port;
    FOR_EACH (const Redirect, earlier, *map)
        if (same_address(earlier->advertised, redirect.advertised))
            return same_address(earlier->actual, redirect.actual)
                       ? NULL
                       : arena_printf(arena, "would send %s to two addresses", redirect.advertised.host);
    LIST_ADD(arena, *map, redirect);
    return NULL;
}

bool address_map_parse(Arena *arena, const char *text, AddressMap *map, Error *error)
{
    StringList items = words_split(arena, text, ",");
    FOR_EACH (const char *, item, items) {
        const char *fault = add_redirect(arena, *item, map);
        if (fault)
            return fail_at("pair", &items, item, fault, error);
    }
    return items.count > 0 || FAIL(error, STATUS_BAD_INPUT, "there is no ADVERTISED=ACTUAL");
}

const char *address_map_join(Arena *arena, const AddressMap *map)
{
    Buf text = {0};
    FOR_EACH (const Redirect, redirect, *map) {
        buf_puts(&text, text.length ? "," : "");
        buf_puts(&text, fmt_address(redirect->advertised.host, redirect->advertised.port).text);
        buf_putc(&text, '=');
        buf_puts(&text, fmt_address(redirect->actual.host, redirect->actual.port).text);
    }
    return buf_finish(&text, arena);
}

Address address_map_lookup(const AddressMap *map, Address advertised)
{
    Address actual = advertised;
    FOR_EACH (const Redirect, redirect, *map) {
        if (!same_host(redirect->advertised.host, advertised.host))
            continue;
        if (redirect->advertised.port == advertised.port)
            return redirect->actual;
        if (redirect->advertised.port == 0)
            actual.host = redirect->actual.host;
    }
    return actual;
}
