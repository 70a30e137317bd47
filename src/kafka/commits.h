/* OffsetFetch, for many groups at once.
 *
 * librdkafka has a call for this, which takes one group and can crash the process: when it times out just
 * before the coordinator is reached, and when the coordinator has moved. Both are common in an outage. */
#pragma once

#include "kafka/types.h"

typedef struct FetchCommitsAsk {
    const char *const *groups; /* all of one coordinator */
    size_t group_count;
    const PartitionName *partitions; /* each at most once; none means all that each group has committed */
    size_t partition_count;
} FetchCommitsAsk;

typedef struct FetchedCommit {
    const char *topic;
    int32_t partition;
    int code;
    int64_t offset; /* UNKNOWN if the group has none there */
    int32_t epoch;  /* or UNKNOWN */
} FetchedCommit;

typedef struct FetchedGroup {
    const char *group;
    int code;
    LIST(FetchedCommit) commits;
} FetchedGroup;

typedef LIST(FetchedGroup) FetchCommitsReply;

Call *fetch_commits_start(Client *client, Route route, FetchCommitsAsk ask);
bool fetch_commits_finish(Call *call, Arena *arena, FetchCommitsReply *reply, Fault *fault);
bool fetch_commits_decode(Payload payload, Arena *arena, FetchCommitsReply *reply, Fault *fault);
