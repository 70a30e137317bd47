#include "kafka/resolve.h"

#include "base/mem.h"
#include "base/signals.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The thread owns its Question and sends the Answer as one datagram, so nothing is shared with it. */
typedef struct Question {
    char *host;
    int port;
    int descriptor;
} Question;

typedef struct Answer {
    int status; /* of getaddrinfo */
    Endpoints endpoints;
} Answer;

static int look_up(Address address, int flags, Endpoints *endpoints)
{
    char port[16];
    snprintf(port, sizeof port, "%d", address.port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV | flags}, *found;
    int status = getaddrinfo(address.host, port, &hints, &found);
    if (status != 0)
        return status;

    *endpoints = (Endpoints){0};
    for (struct addrinfo *at = found; at && endpoints->count < COUNT_OF(endpoints->items); at = at->ai_next)
        if (at->ai_family == AF_INET || at->ai_family == AF_INET6)
            memcpy(&endpoints->items[endpoints->count++], at->ai_addr, at->ai_addrlen);
    freeaddrinfo(found);
    return endpoints->count ? 0 : EAI_NONAME;
}

bool resolve_numeric(Address address, Endpoints *endpoints)
{
    return look_up(address, AI_NUMERICHOST, endpoints) == 0;
}

static void question_free(Question *question)
{
    close(question->descriptor);
    free(question->host);
    free(question);
}

static void *answer_question(void *argument)
{
    Question *question = argument;
    Answer answer = {0};
    answer.status = look_up((Address){question->host, question->port}, 0, &answer.endpoints);
    send(question->descriptor, &answer, sizeof answer, MSG_NOSIGNAL);
    question_free(question);
    return NULL;
}

int resolve_start(Address address, Fault *fault)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) != 0) {
        fault_set(fault, FAULT_NETWORK, "cannot look up the name: %s", strerror(errno));
        return -1;
    }
    Question *question = xcalloc(1, sizeof *question);
    *question = (Question){xstrdup(address.host), address.port, pair[1]};
    if (signals_start_detached(answer_question, question))
        return pair[0];
    question_free(question);
    close(pair[0]);
    fault_set(fault, FAULT_NETWORK, "cannot look up the name: no thread could be started");
    return -1;
}

bool resolve_finish(int descriptor, Endpoints *endpoints, Fault *fault)
{
    Answer answer;
    if (recv(descriptor, &answer, sizeof answer, 0) != (ssize_t)sizeof answer)
        answer.status = EAI_SYSTEM;
    if (answer.status == EAI_NONAME)
        return fault_set(fault, FAULT_NETWORK, "cannot resolve the name: no such host");
    if (answer.status != 0)
        return fault_set(fault, FAULT_NETWORK, "cannot resolve the name: %s", gai_strerror(answer.status));
    *endpoints = answer.endpoints;
    return true;
}
