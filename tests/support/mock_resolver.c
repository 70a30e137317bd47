/* Preloaded into kmedic, this stands in for the name server, so that no query leaves the machine.
 *
 *   kafka.test    127.0.0.1
 *   slow.test     the same, after 0.7 s
 *   silent.test   no answer for a minute
 *   both.test     ::1, then 127.0.0.1
 *
 * Any other name does not exist. It answers as a machine does whose only IPv6 address is ::1. */
#include <dlfcn.h>
#include <netdb.h>
#include <string.h>
#include <time.h>

typedef int Resolver(const char *, const char *, const struct addrinfo *, struct addrinfo **);

static int parse(const char *number, const char *port, const struct addrinfo *hints, struct addrinfo **found)
{
    Resolver *real;
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo numeric = hints ? *hints : (struct addrinfo){0};
    if (numeric.ai_flags & AI_ADDRCONFIG && number && strchr(number, ':'))
        return EAI_ADDRFAMILY;
    numeric.ai_flags = (numeric.ai_flags | AI_NUMERICHOST) & ~AI_ADDRCONFIG;
    return real(number, port, &numeric, found);
}

static int both(const char *port, const struct addrinfo *hints, struct addrinfo **found)
{
    struct addrinfo **end = found;
    if (parse("::1", port, hints, found) == 0)
        while (*end)
            end = &(*end)->ai_next;
    return parse("127.0.0.1", port, hints, end);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **found)
{
    if (!host || (hints && hints->ai_flags & AI_NUMERICHOST))
        return parse(host, port, hints, found);
    if (strcmp(host, "silent.test") == 0) {
        nanosleep(&(struct timespec){.tv_sec = 60}, NULL);
        return EAI_AGAIN;
    }
    if (strcmp(host, "both.test") == 0)
        return both(port, hints, found);
    if (strcmp(host, "slow.test") == 0)
        nanosleep(&(struct timespec){.tv_nsec = 700000000}, NULL);
    else if (strcmp(host, "kafka.test") != 0)
        return parse(host, port, hints, found);
    return parse("127.0.0.1", port, hints, found);
}
