/* OffsetCommit: a change, sent to the group's coordinator. */
#pragma once

#include "kafka/types.h"

typedef struct OffsetCommitAsk {
    const char *topic;
    int32_t partition;
    int64_t offset;
    int32_t epoch; /* or UNKNOWN */
} OffsetCommitAsk;

/* Commits as no member of the group, which Kafka refuses while the group has any. */
Call *offset_commit_start(Client *client, Route route, const char *group, const OffsetCommitAsk *asks,
                          size_t count);
bool offset_commit_finish(Call *call, Arena *arena, PartitionResults *reply, Fault *fault);
bool offset_commit_decode(Payload payload, Arena *arena, PartitionResults *reply, Fault *fault);
