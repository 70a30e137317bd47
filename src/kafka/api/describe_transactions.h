/* DescribeTransactions: the partitions of open transactions, from the broker that listed their ids. */
#pragma once

#include "kafka/types.h"

typedef struct DescribedTransaction {
    const char *id;
    int code;
    int64_t producer;
    LIST(PartitionName) partitions; /* those on which the coordinator has yet to end it */
} DescribedTransaction;

typedef LIST(DescribedTransaction) DescribeTransactionsReply;

Call *describe_transactions_start(Client *client, Route route, const StringList *ids);
bool describe_transactions_finish(Call *call, Arena *arena, DescribeTransactionsReply *reply, Fault *fault);
bool describe_transactions_decode(Payload payload, Arena *arena, DescribeTransactionsReply *reply,
                                  Fault *fault);
