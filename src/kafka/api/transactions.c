#include "kafka/api/transactions.h"

#include "kafka/request.h"

Call *describe_producers_start(Client *client, Route route, const PartitionName *partitions, size_t count)
{
    Request request = {.name = "DescribeProducers", .key = API_DESCRIBE_PRODUCERS};
    write_partition_names(&request.bodies[0], partitions, count);
    write_tags(&request.bodies[0]);
    return call_start(client, route, request);
}

static void read_producers(WireReader *in, PartitionProducers *row)
{
    for (size_t producers = read_count(in); read_more(in, &producers); read_tags(in)) {
        OpenTransaction open = {.producer = read_i64(in)};
        read_i32(in); /* its epoch */
        read_i32(in); /* its last sequence */
        open.last_timestamp = read_quantity(in);
        read_i32(in); /* the coordinator's epoch */
        open.first_offset = read_quantity(in);
        if (open.first_offset != UNKNOWN)
            LIST_ADD(in->arena, row->open, open);
    }
}

bool describe_producers_decode(Payload payload, Arena *arena, DescribeProducersReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    DescribeProducersReply found = {0};
    read_i32(in); /* throttle time */
    for (size_t topics = read_count(in); read_more(in, &topics); read_tags(in)) {
        const char *topic = read_string(in);
        for (size_t partitions = read_count(in); read_more(in, &partitions); read_tags(in)) {
            PartitionProducers row = {.topic = topic, .partition = read_i32(in)};
            row.code = read_i16(in);
            read_message(in);
            read_producers(in, &row);
            LIST_ADD(arena, found, row);
        }
    }
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (DescribeProducersReply){0};
    return sound;
}

bool describe_producers_finish(Call *call, Arena *arena, DescribeProducersReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (DescribeProducersReply){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              describe_producers_decode(payload, arena, reply, fault));
}

Call *list_transactions_start(Client *client, Route route, const int64_t *producers, size_t count)
{
    Request request = {.name = "ListTransactions", .key = API_LIST_TRANSACTIONS};
    Buf *out = &request.bodies[0];
    write_count(out, 0); /* in any state */
    write_count(out, count);
    for (size_t i = 0; i < count; i++)
        write_i64(out, producers[i]);
    write_tags(out);
    return call_start(client, route, request);
}

bool list_transactions_decode(Payload payload, Arena *arena, StringList *ids, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    StringList found = {0};
    read_i32(in); /* throttle time */
    int code = read_i16(in);
    for (size_t unknown_states = read_count(in); read_more(in, &unknown_states);)
        read_skip_bytes(in);
    for (size_t transactions = read_count(in); read_more(in, &transactions); read_tags(in)) {
        const char *id = read_string(in);
        read_i64(in);        /* its producer */
        read_skip_bytes(in); /* its state */
        LIST_ADD(arena, found, id);
    }
    read_tags(in);
    bool sound = reader_conclude(in, code, NULL, fault);
    *ids = sound ? found : (StringList){0};
    return sound;
}

bool list_transactions_finish(Call *call, Arena *arena, StringList *ids, Fault *fault)
{
    Payload payload;
    *ids = (StringList){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              list_transactions_decode(payload, arena, ids, fault));
}

Call *describe_transactions_start(Client *client, Route route, const StringList *ids)
{
    Request request = {.name = "DescribeTransactions", .key = API_DESCRIBE_TRANSACTIONS};
    Buf *out = &request.bodies[0];
    write_count(out, ids->count);
    FOR_EACH (const char *, id, *ids)
        write_string(out, *id);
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

bool describe_transactions_decode(Payload payload, Arena *arena, DescribeTransactionsReply *reply,
                                  Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    DescribeTransactionsReply found = {0};
    read_i32(in); /* throttle time */
    for (size_t transactions = read_count(in); read_more(in, &transactions); read_tags(in)) {
        DescribedTransaction transaction = read_transaction(in);
        LIST_ADD(arena, found, transaction);
    }
    read_tags(in);
    bool sound = reader_conclude(in, KAFKA_OK, NULL, fault);
    *reply = sound ? found : (DescribeTransactionsReply){0};
    return sound;
}

bool describe_transactions_finish(Call *call, Arena *arena, DescribeTransactionsReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (DescribeTransactionsReply){0};
    return call_end(call, call_await(call, &payload, fault) &&
                              describe_transactions_decode(payload, arena, reply, fault));
}
