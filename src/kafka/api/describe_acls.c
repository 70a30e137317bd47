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

static void read_reply(WireReader *in, DescribeAclsReply *reply)
{
    read_i32(in); /* throttle time */
    in->code = read_i16(in);
    in->words = read_message(in);
    for (size_t left = read_count(in); read_more(in, &left); read_tags(in))
        read_pattern(in, reply);
}

DEFINE_DECODE_AND_FINISH(describe_acls, DescribeAclsReply, read_reply)
