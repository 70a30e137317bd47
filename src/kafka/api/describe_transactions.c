#include "kafka/api/describe_transactions.h"

#include "kafka/request.h"

Call *describe_transactions_start(Client *client, Route route, const StringList *ids)
{
    Request request = {.name = "DescribeTransactions", .key = API_DESCRIBE_TRANSACTIONS};
    Buf *out = &request.bodies[0];
    write_strings(out, ids->items, ids->count);
    write_tags(out);
    return call_start(client, route, request);
}

static DescribedTransaction read_transaction(WireReader *in)
{
    DescribedTransaction transaction = {.code = read_i16(in)};
    transaction.id = read_string(in);
    read_skip_bytes(in); /* its state */
    read_i32(in);        /* its time-out */
    read_i64(in);        /* its start */
    transaction.producer = read_i64(in);
    read_i16(in); /* the producer's epoch */
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        const char *topic = read_string(in);
        for (size_t partitions = read_count(in); read_more(in, &partitions);)
            LIST_ADD(in->arena, transaction.partitions, (PartitionName){topic, read_i32(in)});
    }
    return transaction;
}

static void read_reply(WireReader *in, DescribeTransactionsReply *reply)
{
    read_i32(in); /* throttle time */
    for (size_t transactions = read_count(in); read_more(in, &transactions); read_tags(in)) {
        DescribedTransaction transaction = read_transaction(in);
        LIST_ADD(in->arena, *reply, transaction);
    }
}

DEFINE_DECODE_AND_FINISH(describe_transactions, DescribeTransactionsReply, read_reply)
