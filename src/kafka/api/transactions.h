/* DescribeProducers, ListTransactions and DescribeTransactions: what the partitions' leaders and the
 * coordinators each know of the open transactions. */
#pragma once

#include "kafka/types.h"

typedef struct OpenTransaction {
    int64_t producer;
    int64_t first_offset;
    int64_t last_timestamp; /* of the producer's last write, or UNKNOWN */
} OpenTransaction;

typedef struct PartitionProducers {
    const char *topic;
    int32_t partition;
    int code;
    LIST(OpenTransaction) open; /* producers with no open transaction are left out */
} PartitionProducers;

typedef LIST(PartitionProducers) DescribeProducersReply;

/* Goes to the partitions' leader. */
Call *describe_producers_start(Client *client, Route route, const PartitionName *partitions, size_t count);
bool describe_producers_finish(Call *call, Arena *arena, DescribeProducersReply *reply, Fault *fault);
bool describe_producers_decode(Payload payload, Arena *arena, DescribeProducersReply *reply, Fault *fault);

/* The transactional ids that one broker coordinates for these producers; with no producer, all of them.
 * Those that the user may not describe are left out, with no sign. */
Call *list_transactions_start(Client *client, Route route, const int64_t *producers, size_t count);
bool list_transactions_finish(Call *call, Arena *arena, StringList *ids, Fault *fault);
bool list_transactions_decode(Payload payload, Arena *arena, StringList *ids, Fault *fault);

typedef struct DescribedTransaction {
    const char *id;
    int code;
    int64_t producer;
    LIST(PartitionName) partitions; /* those on which the coordinator has yet to end it */
} DescribedTransaction;

typedef LIST(DescribedTransaction) DescribeTransactionsReply;

/* Goes to the broker that listed the ids. */
Call *describe_transactions_start(Client *client, Route route, const StringList *ids);
bool describe_transactions_finish(Call *call, Arena *arena, DescribeTransactionsReply *reply, Fault *fault);
bool describe_transactions_decode(Payload payload, Arena *arena, DescribeTransactionsReply *reply,
                                  Fault *fault);
