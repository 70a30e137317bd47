/* DescribeLogDirs: one broker's log directories, and the size of its replicas. */
#pragma once

#include "kafka/types.h"

typedef struct DescribeLogDirsAsk {
    bool all_partitions;
    const PartitionName *partitions; /* otherwise these; with none, the reply has only the directories */
    size_t partition_count;
} DescribeLogDirsAsk;

typedef struct StoredReplica {
    const char *topic;
    int32_t partition;
    bool future; /* the future replica that a change of directory is still filling */
    int64_t bytes;
} StoredReplica;

typedef struct DescribedLogDir {
    const char *path;
    int code;                          /* KAFKA_STORAGE_ERROR if it has failed */
    int64_t total_bytes, usable_bytes; /* of its file system; UNKNOWN before Kafka 3.3 */
    bool cordoned;
    LIST(StoredReplica) replicas;
} DescribedLogDir;

typedef LIST(DescribedLogDir) DescribeLogDirsReply;

Call *describe_log_dirs_start(Client *client, Route route, DescribeLogDirsAsk ask);
bool describe_log_dirs_finish(Call *call, Arena *arena, DescribeLogDirsReply *reply, Fault *fault);
bool describe_log_dirs_decode(Payload payload, Arena *arena, DescribeLogDirsReply *reply, Fault *fault);
