#include "kafka/api/list_transactions.h"

#include "kafka/request.h"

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

static void read_reply(WireReader *in, StringList *reply)
{
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    for (size_t unknown_states = read_count(in); read_more(in, &unknown_states);)
        read_skip_bytes(in);
    for (size_t transactions = read_count(in); read_more(in, &transactions); read_tags(in)) {
        const char *id = read_string(in);
        read_i64(in);        /* its producer */
        read_skip_bytes(in); /* its state */
        LIST_ADD(in->arena, *reply, id);
    }
}

DEFINE_DECODE_AND_FINISH(list_transactions, StringList, read_reply)
