/* DescribeTopicPartitions, from Kafka 3.8 under KRaft: the only source of eligible leader replicas. */
#pragma once

#include "kafka/types.h"

typedef struct DescribePartitionsAsk {
    const char *const *topics; /* none means all; the broker pages through them by name */
    size_t topic_count;
    int32_t limit;        /* partitions in the page; 0 for the broker's most, usually 2,000 */
    PartitionName cursor; /* where to start, in one of `topics`; a NULL topic for the beginning */
} DescribePartitionsAsk;

typedef struct DescribedPartition {
    const char *topic;
    Uuid topic_id;
    int32_t partition; /* UNKNOWN in the one row that stands for a topic with an error */
    int code;
    int32_t leader, leader_epoch;
    IdList replicas, isr, elr, last_known_elr, offline;
} DescribedPartition;

typedef struct DescribePartitionsReply {
    LIST(DescribedPartition) partitions; /* only those with no leader: a page may hold thousands of others */
    size_t listed;                       /* all its rows */
    PartitionName next;                  /* the next page's cursor; a NULL topic after the last */
} DescribePartitionsReply;

Call *describe_partitions_start(Client *client, Route route, DescribePartitionsAsk ask);
bool describe_partitions_finish(Call *call, Arena *arena, DescribePartitionsReply *reply, Fault *fault);
bool describe_partitions_decode(Payload payload, Arena *arena, DescribePartitionsReply *reply, Fault *fault);
