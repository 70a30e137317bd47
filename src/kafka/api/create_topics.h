/* CreateTopics with validateOnly, which creates nothing. A topic with one broker as its only replica is valid
 * only if KRaft's controller could elect that broker, and no other request shows a controlled shutdown. */
#pragma once

#include "kafka/types.h"

/* The user needs Create on this name. */
#define PROBE_TOPIC "kmedic-probe"

typedef struct ValidateTopicReply {
    int code;
    const char *message; /* Kafka's, or NULL */
} ValidateTopicReply;

Call *validate_topic_start(Client *client, Route route, int32_t broker);
bool validate_topic_finish(Call *call, Arena *arena, ValidateTopicReply *reply, Fault *fault);
bool validate_topic_decode(Payload payload, Arena *arena, ValidateTopicReply *reply, Fault *fault);
