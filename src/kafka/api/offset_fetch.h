/* OffsetFetch: the committed offsets of many groups at once, from their coordinator. */
#pragma once

#include "kafka/types.h"

typedef struct OffsetFetchAsk {
    const char *const *groups; /* all of one coordinator */
    size_t group_count;
    const PartitionName *partitions; /* each at most once; none means all that each group has committed */
    size_t partition_count;
} OffsetFetchAsk;

typedef struct FetchedOffset {
    const char *topic;
    int32_t partition;
    int code;
    int64_t offset; /* UNKNOWN if the group has none there */
    int32_t epoch;  /* or UNKNOWN */
} FetchedOffset;

typedef struct FetchedGroup {
    const char *group;
    int code;
    LIST(FetchedOffset) commits;
} FetchedGroup;

typedef LIST(FetchedGroup) OffsetFetchReply;

Call *offset_fetch_start(Client *client, Route route, OffsetFetchAsk ask);
bool offset_fetch_finish(Call *call, Arena *arena, OffsetFetchReply *reply, Fault *fault);
bool offset_fetch_decode(Payload payload, Arena *arena, OffsetFetchReply *reply, Fault *fault);
