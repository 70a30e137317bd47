#include "kafka/sasl_requests.h"

#include <string.h>

Request sasl_handshake_request(const char *mechanism)
{
    Request request = {.name = "SaslHandshake", .key = API_SASL_HANDSHAKE, .oldest = 1, .newest = 1};
    write_i16(&request.bodies[0], (int)strlen(mechanism));
    buf_puts(&request.bodies[0], mechanism);
    return request;
}

bool sasl_handshake_decode(Payload payload, Arena *arena, SaslHandshakeReply *reply, Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    *reply = (SaslHandshakeReply){.code = read_i16(in)};
    for (int32_t left = read_i32(in); left > 0 && !in->failed; left--) {
        size_t length = (uint16_t)read_i16(in);
        if (read_skip(in, length))
            LIST_ADD(arena, reply->mechanisms, arena_strndup(arena, (const char *)in->at - length, length));
    }
    return reader_conclude(in, fault);
}

Request sasl_authenticate_request(const Buf *response)
{
    Request request = {.name = "SaslAuthenticate", .key = API_SASL_AUTHENTICATE, .oldest = 2, .newest = 2};
    Buf *out = &request.bodies[0];
    write_count(out, response->length);
    buf_append(out, buf_text(response), response->length);
    write_tags(out);
    return request;
}

bool sasl_authenticate_decode(Payload payload, Arena *arena, SaslAuthenticateReply *reply, Buf *challenge,
                              Fault *fault)
{
    WireReader reader = reader_of(payload, arena), *in = &reader;
    reply->code = read_i16(in);
    reply->words = read_message(in);
    size_t length = read_count(in);
    if (read_skip(in, length))
        buf_append(challenge, in->at - length, length);
    reply->lifetime = read_i64(in);
    read_tags(in);
    return reader_conclude(in, fault);
}
