#include "kafka/api/describe_acls.h"

#include "kafka/request.h"

enum {
    ANY = 1,
    PERMISSION_DENY = 2,
    PATTERN_PREFIXED = 4,
};

Call *describe_acls_start(Client *client, Route route)
{
    Request request = {.name = "DescribeAcls", .key = API_DESCRIBE_ACLS, .oldest = 2, .newest = 2};
    Buf *out = &request.bodies[0];
    write_i8(out, RESOURCE_TOPIC);
    write_null(out);    /* name */
    write_i8(out, ANY); /* pattern */
    write_null(out);    /* principal */
    write_null(out);    /* host */
    write_i8(out, ANY); /* operation */
    write_i8(out, ANY); /* permission */
    write_tags(out);
    return call_start(client, route, request);
}

static void read_pattern(WireReader *in, DescribeAclsReply *found)
{
    read_u8(in); /* resource type */
    TopicPattern pattern = {.name = read_string(in)};
    pattern.prefixed = read_u8(in) == PATTERN_PREFIXED;
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in)) {
        read_skip_bytes(in); /* principal */
        read_skip_bytes(in); /* host */
        read_u8(in);         /* operation */
        pattern.denies |= read_u8(in) == PERMISSION_DENY;
    }
    LIST_ADD(in->arena, *found, pattern);
}

bool describe_acls_decode(Payload payload, Arena *arena, DescribeAclsReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    DescribeAclsReply found = {0};
    read_i32(in); /* throttle time */
    int code = read_i16(in);
    const char *words = read_message(in);
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in))
        read_pattern(in, &found);
    read_tags(in);
    bool sound = reader_conclude(in, code, words, fault);
    *reply = sound ? found : (DescribeAclsReply){0};
    return sound;
}

bool describe_acls_finish(Call *call, Arena *arena, DescribeAclsReply *reply, Fault *fault)
{
    Payload payload;
    *reply = (DescribeAclsReply){0};
    return call_end(call,
                    call_await(call, &payload, fault) && describe_acls_decode(payload, arena, reply, fault));
}
