#include "config/address.h"

#include "base/buf.h"
#include "base/parse.h"

#include <arpa/inet.h>
#include <ctype.h>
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

/* Returns what follows the host, or NULL. */
static const char *read_host(Arena *arena, const char *whole, const char *at, Address *address, Error *error)
{
    if (*at == '[') {
        size_t length = strcspn(at + 1, "]");
        address->host = arena_strndup(arena, at + 1, length);
        if (at[1 + length] && is_ipv6(arena, address->host))
            return at + length + 2;
        error_set(error, STATUS_BAD_INPUT, "'%s' is not an IPv6 address and port, such as [::1]:9092", whole);
        return NULL;
    }
    size_t length = strcspn(at, ":");
    address->host = arena_strndup(arena, at, length);
    if (strchr(at, ':') != strrchr(at, ':'))
        error_set(error, STATUS_BAD_INPUT,
                  "'%s' has more than one colon; put commas between addresses, and IPv6 in brackets, as in "
                  "[::1]:9092",
                  whole);
    else if (length == 0)
        error_set(error, STATUS_BAD_INPUT, "'%s' has no host; write HOST:PORT", whole);
    else if (!is_host_name(address->host))
        error_set(error, STATUS_BAD_INPUT, "'%s' is not a host name", address->host);
    else
        return at + length;
    return NULL;
}

static bool parse_address(Arena *arena, const char *text, Address *address, Error *error)
{
    static const char plaintext[] = "PLAINTEXT://";
    const char *at = text;
    const char *scheme_end = strstr(text, "://");
    if (strncasecmp(text, plaintext, strlen(plaintext)) == 0)
        at += strlen(plaintext);
    else if (scheme_end)
        return FAIL(error, STATUS_BAD_INPUT,
                    "'%s' starts with %.*s://, and kmedic speaks only PLAINTEXT; for a plaintext listener of "
                    "another name, write HOST:PORT",
                    text, (int)(scheme_end - text), text);
    at = read_host(arena, text, at, address, error);
    if (!at)
        return false;
    if (*at != ':' || !at[1])
        return FAIL(error, STATUS_BAD_INPUT, "'%s' has no port; write HOST:PORT", text);
    int64_t port;
    if (!parse_int(at + 1, 1, UINT16_MAX, &port))
        return FAIL(error, STATUS_BAD_INPUT, "the port of '%s' must be a number from 1 to 65535", text);
    address->port = (int)port;
    return true;
}

static bool is_listed(const AddressList *list, Address address)
{
    FOR_EACH (const Address, listed, *list)
        if (listed->port == address.port && strcasecmp(listed->host, address.host) == 0)
            return true;
    return false;
}

static const char *trimmed(Arena *arena, const char *text, size_t length)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

bool address_parse_list(Arena *arena, const char *text, AddressList *list, Error *error)
{
    bool any = false;
    for (const char *at = text; *at; at += strspn(at, ",")) {
        size_t length = strcspn(at, ",");
        const char *item = trimmed(arena, at, length);
        at += length;
        if (!*item)
            continue;
        Address address;
        if (!parse_address(arena, item, &address, error))
            return false;
        if (!is_listed(list, address))
            LIST_ADD(arena, *list, address);
        any = true;
    }
    return any || FAIL(error, STATUS_BAD_INPUT, "'%s' holds no address; write HOST:PORT", text);
}

const char *address_join(Arena *arena, const AddressList *list)
{
    Buf text = {0};
    FOR_EACH (const Address, address, *list) {
        bool bracketed = strchr(address->host, ':') != NULL;
        buf_printf(&text, "%s%s%s%s:%d", text.length ? "," : "", bracketed ? "[" : "", address->host,
                   bracketed ? "]" : "", address->port);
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
