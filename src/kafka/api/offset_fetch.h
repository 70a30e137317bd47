/* OffsetFetch, for many groups at once, and OffsetCommit, a change. Both go to the groups' coordinator. */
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

typedef struct CommitAsk {
    const char *topic;
    int32_t partition;
    int64_t offset;
    int32_t epoch; /* or UNKNOWN */
} CommitAsk;

/* Commits as no member of the group, which Kafka refuses while the group has any. */
Call *set_commits_start(Client *client, Route route, const char *group, const CommitAsk *asks, size_t count);
bool set_commits_finish(Call *call, Arena *arena, PartitionResults *reply, Fault *fault);
bool set_commits_decode(Payload payload, Arena *arena, PartitionResults *reply, Fault *fault);
